// The page's state, which its address holds, as in #packet-57&view=actors&conn=1&actor=5&field=Health.

const DETAILS = ["view", "conn", "actor", "field", "map", "bits"];
const state = { packet: 0, ...Object.fromEntries(DETAILS.map((key) => [key, ""])) };
const views = []; // functions that draw the state

const inActors = () => state.view === "actors" && actors.length > 0;
const watched = () => connByNumber.get(Number(state.conn)) ?? connByNumber.get(packets[state.packet].c);
const subject = () => watched().actors.find((a) => a.number === Number(state.actor));

function addressOf(changes) {
  const next = { ...state, ...changes };
  const details = new URLSearchParams(DETAILS.flatMap((key) => (next[key] === "" ? [] : [[key, next[key]]])));
  return `#packet-${packets[next.packet].l}${details.size ? "&" : ""}${details}`;
}

function draw() {
  for (const view of views) view();
}

// Browsers refuse a page that rewrites its address too often, so a run of changes is written only now and then.
const BURST = 40;
let rewrites = 0;
let behind = false;
function rewrite() {
  behind = rewrites >= BURST;
  if (behind) return;
  rewrites++;
  history.replaceState(null, "", addressOf({}));
}
setInterval(() => {
  rewrites = Math.max(0, rewrites - 1);
  if (behind) rewrite();
}, 250);

function apply(changes) {
  Object.assign(state, "packet" in changes && { bits: "" }, changes);
  $("lost").textContent = "";
  draw();
}

// adjust changes the state in place, and jump so that Back returns to what it was.
function adjust(changes) {
  apply(changes);
  rewrite();
}

function jump(changes) {
  const before = addressOf({});
  if (location.hash !== before) history.replaceState(null, "", before);
  apply(changes);
  behind = false;
  if (addressOf({}) !== before) history.pushState(null, "", addressOf({}));
}

// toBits returns the changes that show a packet, with the bits from one up to another lit.
const toBits = ([packet, from, to]) => ({ view: "", packet, bits: to ? `${from}-${to}` : "" });

// linkTo returns a link to a packet's bits.
function linkTo(source, text = `frame ${packets[source[0]].n}`) {
  const link = Object.assign(element("a", "", text), { href: addressOf(toBits(source)) });
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    event.stopPropagation();
    showBitsOf(source);
  });
  return link;
}

function showBitsOf(source) {
  jump(toBits(source));
  dispatchEvent(new Event("followed"));
}

function readAddress() {
  const [, wanted, rest] = /^#(?:packet-(\d+))?&?(.*)$/s.exec(location.hash) ?? [];
  const details = new URLSearchParams(rest);
  const packet = packets.findIndex((p) => p.l === Number(wanted));
  behind = false;
  apply({ packet: Math.max(0, packet), ...Object.fromEntries(DETAILS.map((key) => [key, details.get(key) ?? ""])) });
  const lacking = [wanted && packet < 0 && `Packet ${wanted}`, state.conn && !connByNumber.has(Number(state.conn)) && `Connection ${state.conn}`,
    state.actor && !subject() && `Actor ${state.actor}`].find(Boolean);
  if (lacking) $("lost").textContent = `${lacking} is not in this report.`;
}
