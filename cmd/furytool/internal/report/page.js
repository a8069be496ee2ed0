"use strict";
// Packet text reaches the page only through textContent.

const { strings, packets, conns, traffic, findings } = JSON.parse(document.getElementById("data").textContent);
const $ = (id) => document.getElementById(id);
const BITS_PER_LINE = 32;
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

// Rows is a list that builds only the rows in view. Each item stands for a packet, in rising order.
class Rows {
  constructor(box, height, packetOf, draw) {
    Object.assign(this, { box, height, packetOf, draw, items: [], at: -1, inner: element("div", "") });
    box.append(this.inner);
    box.addEventListener("scroll", () => this.render());
    new ResizeObserver(() => this.render()).observe(box);
    box.addEventListener("click", (event) => {
      const row = event.target.closest(".row");
      if (row) go(packetOf(this.items[row.dataset.index]));
    });
    box.addEventListener("keydown", (event) => {
      const by = step(event.key, Math.floor(box.clientHeight / height));
      if (!by) return;
      event.preventDefault();
      this.move(by);
    });
  }

  move(by) {
    if (this.items.length) go(this.packetOf(this.items[clamp(this.at + by, this.items.length)]));
  }

  show(items) {
    Object.assign(this, { items, at: -1 });
    this.inner.style.height = `${items.length * this.height}px`;
    this.box.scrollTop = 0;
    this.render();
  }

  // choose marks the packet's item or, with orBefore, the fold that holds it.
  choose(packet, orBefore) {
    this.at = this.items.findLastIndex((item) => (orBefore ? this.packetOf(item) <= packet : this.packetOf(item) === packet));
    const top = this.at * this.height;
    if (this.at >= 0) this.box.scrollTop = Math.min(top, Math.max(this.box.scrollTop, top + this.height - this.box.clientHeight));
    this.render();
  }

  render() {
    const first = Math.max(0, Math.floor(this.box.scrollTop / this.height) - 5);
    const visible = this.items.slice(first, first + Math.ceil(this.box.clientHeight / this.height) + 10);
    this.inner.replaceChildren(...visible.map((item, i) => {
      const row = this.draw(item);
      const chosen = first + i === this.at;
      row.classList.toggle("chosen", chosen);
      row.id = `${this.box.id}-${first + i}`;
      row.setAttribute("role", "option");
      row.setAttribute("aria-selected", chosen);
      if (chosen) this.box.setAttribute("aria-activedescendant", row.id);
      row.dataset.index = first + i;
      Object.assign(row.style, { top: `${(first + i) * this.height}px`, height: `${this.height}px` });
      return row;
    }));
  }
}

const list = new Rows($("packets"), 22, (i) => i, (i) => {
  const p = packets[i];
  const row = element("div", `row side${p.s}`,
    element("span", "number soft", p.n), element("span", "time soft", seconds(p)), element("span", "mark", `#${p.c} ${p.m}`),
    element("span", "id", p.i < 0 ? "" : `id ${p.i}`), element("span", "acks soft", p.a ?? ""), element("span", `text ${p.k ?? ""}`, strings[p.x]));
  row.title = strings[p.x];
  return row;
});

const ladder = new Rows($("ladder"), 30, (rung) => rung.p, (rung) => {
  const p = packets[rung.p];
  const folded = [rung.k && count(rung.k, "keep-alive"), rung.r && count(rung.r, "resend")].filter(Boolean).join(", ");
  const label = folded ? element("span", "rung fold", folded) : element("span", `rung arrow ${p.k ?? ""}`, strings[p.x]);
  label.title = label.textContent;
  return element("div", `row side${p.s}`, element("span", "time soft", seconds(p) || p.n), label);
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

function light(i, reveal) {
  for (const [index, on] of [[lit, false], [i, true]]) {
    const field = fields[index];
    for (const node of field ? [field.row, ...field.cells] : []) node.classList.toggle("lit", on);
  }
  lit = i;
  if (!fields[i]) return;
  $("fields").setAttribute("aria-activedescendant", fields[i].row.id);
  if (reveal) for (const node of [fields[i].row, fields[i].cells[0]]) node?.scrollIntoView({ block: "nearest" });
}

function showFields(p) {
  const tree = document.createDocumentFragment();
  let path = [];
  fields = [];
  lit = -1;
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
}

function showBits(p) {
  const map = document.createDocumentFragment();
  const total = Math.min(p.r.length * 4, MAX_BITS);
  let line;
  for (let bit = 0, i = 0; bit < total; bit++) {
    if (bit >= fields[i].bit + fields[i].width) i++;
    if (bit % BITS_PER_LINE === 0) line = map.appendChild(element("div", "line", element("span", "soft", bit)));
    const byte = parseInt(p.r.substr(2 * (bit >> 3), 2), 16);
    const cell = element("i", `${bit % 8 === 7 ? "byte" : ""} ${fields[i].unread ? "unread" : ""}`, (byte >> bit % 8) & 1);
    cell.dataset.field = i;
    cell.style.setProperty("--colour", fields[i].colour);
    fields[i].cells.push(line.appendChild(cell));
    if (bit % BITS_PER_LINE === BITS_PER_LINE - 1 || bit === total - 1) {
      const from = (bit - (bit % BITS_PER_LINE)) / 4;
      const hex = line.appendChild(element("span", "soft", ` ${p.r.slice(from, (bit + 1) / 4).replace(/../g, "$& ")}`));
      const missing = BITS_PER_LINE - 1 - (bit % BITS_PER_LINE);
      hex.style.marginLeft = `${missing * 14 + (missing / 8) * 6}px`;
    }
  }
  if (total < p.r.length * 4) map.append(element("p", "soft", `Only the first ${MAX_BITS} bits are drawn; decode --bits lists them all.`));
  $("bits").replaceChildren(map);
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
  Object.assign($("link"), { href: `#packet-${p.n}`, textContent: `link to packet ${p.n}` });
}

function go(i) {
  choose(i);
  if (packets[i]) history.replaceState(null, "", `#packet-${packets[i].n}`);
}

function follow() {
  const number = Number(/^#packet-(\d+)$/.exec(location.hash)?.[1]);
  choose(Math.max(0, packets.findIndex((p) => p.n === number)));
}

function search() {
  const query = $("search").value.trim().toLowerCase();
  const texts = query ? strings.map((s) => s.toLowerCase().includes(query)) : [];
  const matches = (p) => !query || texts[p.x] || p.r.includes(query) || `${p.n} #${p.c} ${p.m} id ${p.i} ${p.a ?? ""}`.toLowerCase().includes(query);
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
  const buckets = traffic.first.length;
  const total = (side, b) => traffic.series.reduce((sum, s) => sum + s.bytes[side][b], 0);
  const peak = Math.max(1, ...traffic.first.flatMap((_, b) => [total(0, b), total(1, b)]));
  svg.setAttribute("viewBox", `0 -100 ${buckets} 200`);
  traffic.first.forEach((first, b) => {
    for (const side of [0, 1]) {
      let height = 0;
      traffic.series.forEach((s, i) => {
        const h = (100 * s.bytes[side][b]) / peak;
        if (!h) return;
        const bar = shape("rect", { x: b + 0.1, width: 0.8, y: side ? height : -height - h, height: h, fill: `var(--c${i})` });
        bar.appendChild(document.createElementNS(svg.namespaceURI, "title")).textContent = `${side ? "server" : "client"}, ${s.name}: ${count(s.bytes[side][b], "byte")}`;
        bar.addEventListener("click", () => go(first));
        height += h;
      });
    }
  });
  shape("line", { x1: 0, x2: buckets, y1: 0, y2: 0 });
  traffic.series.forEach((s, i) => $("legend").appendChild(element("li", "", s.name)).style.setProperty("--colour", `var(--c${i})`));
  const label = (x) => (traffic.timed ? `${x.toFixed(1)} s` : `packet ${Math.min(x, packets.length)}`);
  $("axis").append(...[label(traffic.from), `client above, server below; tallest bar ${count(peak, "byte")}`, label(traffic.to)].map((text) => element("span", "", text)));
}

for (const f of findings) {
  const link = Object.assign(element("a", "", `packet ${f.frame}`), { href: `#packet-${f.frame}` });
  $("findings").append(element("li", "", element("b", f.severity, f.severity), " ", link, `: ${f.message}`, element("small", "", f.advice)));
}
if (!findings.length) $("findings").append(element("li", "soft", "None: furytool check finds nothing wrong with these packets."));
for (const c of conns) $("conn").append(element("option", "", `connection ${c.number}, as far as ${c.stage}`));

$("conn").addEventListener("change", () => go(conns[$("conn").selectedIndex].rungs[0].p));
$("search").addEventListener("input", search);
$("search").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" && event.key !== "ArrowDown") return;
  event.preventDefault();
  $("packets").focus();
  list.move(-Infinity);
});
for (const box of [$("bits"), $("fields")]) {
  for (const type of ["mouseover", "click"]) {
    box.addEventListener(type, (event) => {
      const index = event.target.closest("[data-field]")?.dataset.field;
      if (index) light(Number(index), type === "click");
    });
  }
}
$("fields").addEventListener("keydown", (event) => {
  const by = step(event.key, 10);
  if (!by) return;
  event.preventDefault();
  light(clamp(lit + by, fields.length), true);
});
$("theme").addEventListener("click", () => {
  const root = document.documentElement.dataset;
  const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = dark ? "light" : "dark";
});
addEventListener("keydown", (event) => {
  if (event.target === $("search") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j" || event.key === "k") list.move(event.key === "j" ? 1 : -1);
  if (event.key !== "/") return;
  event.preventDefault();
  $("search").focus();
});
addEventListener("hashchange", follow);

drawTraffic();
search();
follow();
