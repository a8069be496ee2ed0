"use strict";
// Packet text reaches the page only through textContent.

const { strings, packets, conns, traffic, findings, actors, elsewhere, unlisted } = JSON.parse(document.getElementById("data").textContent);
const $ = (id) => document.getElementById(id);
const LINE = 18; // pixels
const MAX_LINES = 8;
const MAX_BITS = 16384;
const COLOURS = 6;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
const seconds = (p) => (traffic.timed ? p.t.toFixed(3) : "");
const step = (key, page) => ({ ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity })[key];
const clamp = (i, length) => Math.max(0, Math.min(length - 1, i));

// lastUpTo returns the last index below length whose key is at most wanted, or -1. Keys must rise.
function lastUpTo(length, keyAt, wanted) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (keyAt(middle) <= wanted) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

// linesOf gives each of a packet's bunches and messages a line, so that none is hidden behind a long one.
function linesOf(p) {
  const lines = p.x.map((i) => strings[i]);
  return lines.length <= MAX_LINES ? lines : [...lines.slice(0, MAX_LINES - 1), `… and ${lines.length - MAX_LINES + 1} more, which Fields lists`];
}

// Rows is a list that builds only the rows in view. Each item has a key, and those rise.
class Rows {
  constructor(box, { heightOf, keyOf, draw, pick }) {
    Object.assign(this, { box, heightOf, keyOf, draw, pick, items: [], tops: [0], at: -1, key: -1, inner: element("div", "") });
    box.append(this.inner);
    box.addEventListener("scroll", () => this.render());
    new ResizeObserver(() => this.reveal()).observe(box);
    box.addEventListener("click", (event) => {
      const row = event.target.closest(".row");
      if (row) pick(keyOf(this.items[row.dataset.index]));
    });
    box.addEventListener("keydown", (event) => {
      const by = step(event.key, 10);
      if (!by) return;
      event.preventDefault();
      this.move(by);
    });
  }

  before(key) {
    return lastUpTo(this.items.length, (i) => this.keyOf(this.items[i]), key);
  }

  // move steps from what is chosen, also when a search has left that out.
  move(by) {
    const from = this.at >= 0 ? this.at : this.before(this.key) + (by < 0 ? 1 : 0);
    if (this.items.length) this.pick(this.keyOf(this.items[clamp(from + by, this.items.length)]));
  }

  show(items) {
    Object.assign(this, { items, at: -1, tops: [0] });
    for (const item of items) this.tops.push(this.tops.at(-1) + this.heightOf(item));
    this.inner.style.height = `${this.tops.at(-1)}px`;
    this.box.scrollTop = 0;
    this.render();
  }

  // choose marks the key's item or, with orBefore, the fold that holds it.
  choose(key, orBefore) {
    const i = this.before(key);
    Object.assign(this, { key, at: i >= 0 && (orBefore || this.keyOf(this.items[i]) === key) ? i : -1 });
    this.reveal();
  }

  reveal() {
    const { at, tops, box } = this;
    if (at >= 0) box.scrollTop = Math.min(tops[at], Math.max(box.scrollTop, tops[at + 1] - box.clientHeight));
    this.render();
  }

  render() {
    const indexAt = (y) => Math.max(0, lastUpTo(this.items.length, (i) => this.tops[i], y));
    const first = Math.max(0, indexAt(this.box.scrollTop) - 5);
    const visible = this.items.slice(first, indexAt(this.box.scrollTop + this.box.clientHeight) + 6);
    this.inner.replaceChildren(...visible.map((item, i) => {
      const row = this.draw(item);
      const chosen = first + i === this.at;
      row.classList.toggle("chosen", chosen);
      row.id = `${this.box.id}-${first + i}`;
      row.setAttribute("role", "option");
      row.setAttribute("aria-selected", chosen);
      if (chosen) this.box.setAttribute("aria-activedescendant", row.id);
      row.dataset.index = first + i;
      Object.assign(row.style, { top: `${this.tops[first + i]}px`, height: `${this.heightOf(item)}px` });
      return row;
    }));
  }
}

function content(className, p) {
  const lines = linesOf(p);
  return Object.assign(element("span", `${className} ${p.k ?? ""}`, ...lines.map((line) => element("div", "", line))), { title: lines.join("\n") });
}

const textHeight = (p) => LINE * Math.min(p.x.length, MAX_LINES);

const list = new Rows($("packets"), {
  heightOf: (i) => 4 + textHeight(packets[i]),
  keyOf: (i) => i,
  pick: (i) => go(i),
  draw(i) {
    const p = packets[i];
    return element("div", `row side${p.s}`,
      element("span", "number soft", p.n), element("span", "time soft", seconds(p)), element("span", "mark", `#${p.c} ${p.m}`),
      element("span", "id", p.i < 0 ? "" : `id ${p.i}`), element("span", "acks soft", p.a ?? ""), content("text", p));
  },
});

const ladder = new Rows($("ladder"), {
  heightOf: (rung) => 12 + (rung.k || rung.r ? LINE : textHeight(packets[rung.p])),
  keyOf: (rung) => rung.p,
  pick: (i) => go(i),
  draw(rung) {
    const p = packets[rung.p];
    const folded = [rung.k && count(rung.k, "keep-alive"), rung.r && count(rung.r, "resend")].filter(Boolean).join(", ");
    const label = folded ? element("span", "rung fold", folded) : content("rung arrow", p);
    return element("div", `row side${p.s}`, element("span", "time soft", seconds(p) || p.n), label);
  },
});

function showConn(i) {
  $("conn").selectedIndex = i;
  $("ends").replaceChildren(...conns[i].ends.map((end, side) => element("span", `side${side}`, end)));
  ladder.show(conns[i].rungs);
}

// The chosen packet: its bit map, its fields, and which of them is lit.
let chosen = -1;
let fields = [];
let lit = -1;
let pinned = -1; // the field that stays lit when the pointer leaves another

function light(i, reveal) {
  for (const [index, on] of [[lit, false], [i, true]]) {
    const field = fields[index];
    for (const node of field ? [field.row, ...field.cells] : []) node.classList.toggle("lit", on);
  }
  lit = i;
  if (!fields[i]) return;
  $("fields").setAttribute("aria-activedescendant", fields[i].row.id);
  if (!reveal) return;
  pinned = i;
  for (const node of [fields[i].cells.at(-1), fields[i].cells[0], fields[i].row]) scrollWithin(node);
}

// scrollWithin brings a node into its pane's view, and leaves the page where it is.
function scrollWithin(node) {
  const pane = node?.closest("#bits, #fields");
  if (!pane) return;
  const [inner, outer] = [node.getBoundingClientRect(), pane.getBoundingClientRect()];
  pane.scrollTop += Math.min(inner.top - outer.top - 4, Math.max(0, inner.bottom - outer.bottom + 4));
}

function showFields(p) {
  const tree = document.createDocumentFragment();
  let path = [];
  fields = [];
  lit = pinned = -1;
  for (let i = 0, bit = 0; i < p.f.length && bit < MAX_BITS; bit += p.f[i + 2], i += 4) {
    const [group, name, width, value] = [strings[p.f[i]], strings[p.f[i + 1]], p.f[i + 2], strings[p.f[i + 3]]];
    const next = group ? group.split("/") : [];
    next.forEach((part, depth) => {
      if (next.slice(0, depth + 1).join("/") === path.slice(0, depth + 1).join("/")) return;
      tree.appendChild(element("div", "group", part)).style.marginLeft = `${depth * 16}px`;
    });
    path = next;
    const row = element("div", "field", element("span", "name", name), element("span", "value", value), element("span", "soft", `bit ${bit}, ${width} wide`));
    const colour = `var(--c${1 + (fields.length % COLOURS)})`;
    row.id = `field-${fields.length}`;
    row.setAttribute("role", "option");
    row.dataset.field = fields.length;
    row.style.marginLeft = `${path.length * 16}px`;
    row.style.setProperty("--colour", colour);
    fields.push({ row: tree.appendChild(row), cells: [], bit, width, colour, unread: name === "unread" });
  }
  $("fields").replaceChildren(tree);
  $("fields").scrollTop = 0;
}

function showBits(p) {
  const map = document.createDocumentFragment();
  const total = Math.min(p.r.length * 4, MAX_BITS);
  const [margins, byteWidth] = [90, 142]; // pixels
  const perLine = 8 * Math.max(1, Math.min(4, Math.floor(($("bits").clientWidth - margins) / byteWidth)));
  for (const field of fields) field.cells = [];
  let line;
  for (let bit = 0, i = 0; bit < total; bit++) {
    if (bit >= fields[i].bit + fields[i].width) i++;
    if (bit % perLine === 0) line = map.appendChild(element("div", "line", element("span", "soft", bit)));
    const byte = parseInt(p.r.substr(2 * (bit >> 3), 2), 16);
    const cell = element("i", `${bit % 8 === 7 ? "byte" : ""} ${fields[i].unread ? "unread" : ""}`, (byte >> bit % 8) & 1);
    cell.dataset.field = i;
    cell.style.setProperty("--colour", fields[i].colour);
    fields[i].cells.push(line.appendChild(cell));
    if (bit % perLine === perLine - 1 || bit === total - 1) {
      const from = (bit - (bit % perLine)) / 4;
      const hex = line.appendChild(element("span", "soft", ` ${p.r.slice(from, (bit + 1) / 4).replace(/../g, "$& ")}`));
      const missing = perLine - 1 - (bit % perLine);
      hex.style.marginLeft = `${missing * 14 + (missing / 8) * 6}px`;
    }
  }
  if (total < p.r.length * 4) map.append(element("p", "soft", `Only the first ${MAX_BITS} bits are drawn; decode --bits lists them all.`));
  $("bits").replaceChildren(map);
  $("bits").scrollTop = 0;
}

function choose(i) {
  const p = packets[i];
  if (!p || i === chosen) return;
  chosen = i;
  const conn = conns.findIndex((c) => c.number === p.c);
  if (ladder.items !== conns[conn].rungs) showConn(conn);
  ladder.choose(i, true);
  list.choose(i);
  showFields(p);
  showBits(p);
  Object.assign($("link"), { href: `#packet-${p.l}`, textContent: `link to packet ${p.n}` });
  dispatchEvent(new Event("chosen"));
}

function go(i) {
  choose(i);
  $("lost").textContent = "";
  if (packets[i]) history.replaceState(null, "", `#packet-${packets[i].l}`);
}

function follow() {
  const wanted = /^#packet-(\d+)$/.exec(location.hash)?.[1];
  const i = packets.findIndex((p) => p.l === Number(wanted));
  $("lost").textContent = wanted && i < 0 ? `Packet ${wanted} is not in this report.` : "";
  choose(i >= 0 ? i : Math.max(0, chosen));
}

function search() {
  const query = $("search").value.trim().toLowerCase();
  const texts = query ? strings.map((s) => s.toLowerCase().includes(query)) : [];
  const hex = query.replace(/[\s:]/g, "");
  const inBytes = (p) => {
    let at = p.r.indexOf(hex);
    while (at > 0 && at % 2) at = p.r.indexOf(hex, at + 1);
    return at >= 0;
  };
  const isHex = /^([0-9a-f]{2})+$/.test(hex);
  const inColumns = (p) => ` ${p.n} #${p.c} ${p.m} id ${p.i} ${p.a ?? ""} `.toLowerCase().includes(` ${query} `);
  const matches = (p) => !query || p.x.some((i) => texts[i]) || (isHex && inBytes(p)) || inColumns(p);
  list.show(packets.flatMap((p, i) => (matches(p) ? [i] : [])));
  list.choose(chosen);
  $("matches").textContent = query ? `${list.items.length} of ${packets.length}` : "";
}

function drawTraffic() {
  const svg = $("traffic");
  const shape = (tag, attributes) => {
    const node = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
    return node;
  };
  const buckets = [...traffic.series[0].bytes[0].keys()];
  const total = (side, b) => traffic.series.reduce((sum, s) => sum + s.bytes[side][b], 0);
  const peak = Math.max(1, ...buckets.flatMap((b) => [total(0, b), total(1, b)]));
  svg.setAttribute("viewBox", `0 -100 ${buckets.length} 200`);
  buckets.forEach((b) => {
    for (const side of [0, 1]) {
      let height = 0;
      traffic.series.forEach((s, i) => {
        const h = (100 * s.bytes[side][b]) / peak;
        if (!h) return;
        const bar = shape("rect", { x: b + 0.1, width: 0.8, y: side ? height : -height - h, height: h, fill: `var(--c${i})` });
        bar.appendChild(document.createElementNS(svg.namespaceURI, "title")).textContent = `${side ? "server" : "client"}, ${s.name}: ${count(s.bytes[side][b], "byte")}`;
        bar.addEventListener("click", () => go(s.first[side][b]));
        height += h;
      });
    }
  });
  shape("line", { x1: 0, x2: buckets.length, y1: 0, y2: 0 });
  traffic.series.forEach((s, i) => $("legend").appendChild(element("li", "", s.name)).style.setProperty("--colour", `var(--c${i})`));
  const label = (x) => (traffic.timed ? `${x.toFixed(1)} s` : `packet ${Math.min(x, packets.length)}`);
  $("axis").append(...[label(traffic.from), `client above, server below; tallest bar ${count(peak, "byte")}`, label(traffic.to)].map((text) => element("span", "", text)));
}

for (const f of findings) {
  const link = Object.assign(element("a", "", `packet ${f.frame}`), { href: `#packet-${packets[f.packet].l}` });
  $("findings").append(element("li", "", element("b", f.severity, f.severity), " ", link, `: ${f.message}`, element("small", "", f.advice)));
}
if (unlisted) $("findings").append(element("li", "warning", `${count(unlisted, "more finding")} did not fit here; furytool check lists them all.`));
if (elsewhere) $("findings").append(element("li", "warning", `The filter leaves out the packets of ${count(elsewhere, "finding")}; furytool check lists them all.`));
if (!$("findings").children.length) $("findings").append(element("li", "soft", "None: furytool check finds nothing wrong with this capture."));
for (const c of conns) $("conn").append(element("option", "", `connection ${c.number}, ${c.stage ? `as far as ${c.stage}` : "no handshake seen"}`));

$("conn").addEventListener("change", () => go(conns[$("conn").selectedIndex].rungs[0].p));
$("search").addEventListener("input", search);
$("search").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" && event.key !== "ArrowDown") return;
  event.preventDefault();
  $("packets").focus();
  const exact = list.items.find((i) => String(packets[i].n) === $("search").value.trim());
  if (exact === undefined) list.move(-Infinity);
  else go(exact);
});
for (const box of [$("bits"), $("fields")]) {
  for (const type of ["mouseover", "click"]) {
    box.addEventListener(type, (event) => {
      const index = event.target.closest("[data-field]")?.dataset.field;
      if (index) light(Number(index), type === "click");
    });
  }
  box.addEventListener("mouseout", () => light(pinned, false));
}
new ResizeObserver(() => {
  if (!$("bits").clientWidth) return;
  showBits(packets[chosen]);
  light(pinned, true);
}).observe($("bits-pane"));
$("fields").addEventListener("keydown", (event) => {
  const by = step(event.key, 10);
  if (!by) return;
  event.preventDefault();
  light(clamp(lit + by, fields.length), true);
});
// A browser may refuse a local file its storage, and the theme then lasts only as long as the page.
function withStorage(use) {
  try {
    use(localStorage);
  } catch {}
}
withStorage((storage) => {
  const theme = storage.getItem("furytool-theme");
  if (theme) document.documentElement.dataset.theme = theme;
});
$("theme").addEventListener("click", () => {
  const root = document.documentElement.dataset;
  const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = dark ? "light" : "dark";
  withStorage((storage) => storage.setItem("furytool-theme", root.theme));
  dispatchEvent(new Event("chosen"));
});
addEventListener("keydown", (event) => {
  if (event.target.type === "search" || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j" || event.key === "k") list.move(event.key === "j" ? 1 : -1);
  if (event.key !== "/") return;
  event.preventDefault();
  $($("search").offsetParent ? "search" : "lives-search").focus();
});
addEventListener("hashchange", follow);

const widest = (text) => `${packets.reduce((most, p) => Math.max(most, text(p).length), 3)}ch`;
document.body.style.setProperty("--number-width", widest((p) => String(p.n)));
document.body.style.setProperty("--time-width", widest((p) => seconds(p) || String(p.n)));
drawTraffic();
search();
follow();
