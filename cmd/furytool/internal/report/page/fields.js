// The chosen packet's fields and its bits. The address says which bits are lit, and the pointer lights others for a while.

const MAX_BITS = 16384;
let fields = [];
let lit = [];

function light(some) {
  for (const [group, on] of [[lit, false], [some, true]]) {
    for (const node of group.flatMap((field) => [field.row, ...field.cells])) node.classList.toggle("lit", on);
  }
  lit = some;
  if (some.length) $("fields").setAttribute("aria-activedescendant", some[0].row.id);
}

function pinned() {
  const [from, to] = state.bits.split("-").map(Number);
  return fields.filter((field) => field.bit < to && field.bit + field.width > from);
}

const pin = (field) => adjust({ bits: `${field.bit}-${field.bit + field.width}` });

function lightPinned() {
  light(pinned());
  for (const field of [lit.at(-1), lit[0]].filter(Boolean)) {
    for (const node of [field.cells.at(-1), field.cells[0], field.row]) scrollWithin(node);
  }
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
  lit = [];
  for (let i = 0, bit = 0; i < p.f.length && bit < MAX_BITS; bit += shapes[p.f[i]][2], i += 2) {
    const shape = shapes[p.f[i]];
    const [group, name, width, value] = [strings[shape[0]], strings[shape[1]], shape[2], strings[p.f[i + 1]]];
    const next = group ? group.split("/") : [];
    next.forEach((part, depth) => {
      if (next.slice(0, depth + 1).join("/") === path.slice(0, depth + 1).join("/")) return;
      tree.appendChild(element("div", "group", part)).style.setProperty("--depth", depth);
    });
    path = next;
    const row = element("div", "field", element("span", "name", name), element("span", "value", value), element("span", "soft", `bit ${bit}, ${width} wide`));
    const colour = `var(--c${1 + (fields.length % COLOURS)})`;
    row.id = `field-${fields.length}`;
    row.setAttribute("role", "option");
    row.dataset.field = fields.length;
    row.style.setProperty("--depth", path.length);
    row.style.setProperty("--colour", colour);
    fields.push({ row: tree.appendChild(row), cells: [], bit, width, colour, unread: name === "unread" || name === "left out" });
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
    const byte = byteAt(p, bit >> 3);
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

const showPacket = onChange(showFields);
const layOutBits = onChange(showBits);
const showLit = onChange(lightPinned);

function drawPacket() {
  if (inActors()) return;
  const p = packets[state.packet];
  showPacket(p);
  layOutBits(p, $("bits-pane").clientWidth);
  showLit(p, $("bits-pane").clientWidth, state.bits);
  Object.assign($("link"), { href: addressOf({}), textContent: `link to packet ${p.n}` });
}
views.push(drawPacket);
new ResizeObserver(drawPacket).observe($("bits-pane"));

for (const box of [$("bits"), $("fields")]) {
  const fieldAt = (event) => fields[event.target.closest("[data-field]")?.dataset.field];
  let pointer = "";
  // Scrolling brings other fields under a pointer that rests, which must not light them.
  box.addEventListener("mousemove", (event) => {
    const before = pointer;
    pointer = `${event.clientX} ${event.clientY}`;
    if (pointer !== before) light(fieldAt(event) ? [fieldAt(event)] : pinned());
  });
  box.addEventListener("mouseleave", () => light(pinned()));
  box.addEventListener("click", (event) => fieldAt(event) && pin(fieldAt(event)));
}
$("fields").addEventListener("keydown", (event) => {
  const by = step(event.key, 10);
  if (!by) return;
  event.preventDefault();
  pin(fields[clamp(fields.indexOf(by < 0 ? lit[0] : lit.at(-1)) + by, fields.length)]);
  lightPinned();
});
addEventListener("followed", () => {
  $("fields").focus({ preventScroll: true });
  $(state.bits ? "fields-pane" : "packets-pane").scrollIntoView({ block: "nearest" });
  lightPinned();
});
