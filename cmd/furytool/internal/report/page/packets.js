// The list of packets, its search, and the ladder of one connection.

const LINE = 18; // pixels
const MAX_LINES = 8;
const talkers = conns.filter((c) => c.rungs.length);

// linesOf gives each of a packet's bunches and messages a line, so that none is hidden behind a long one.
function linesOf(p) {
  const lines = p.x.map((i) => strings[i]);
  return lines.length <= MAX_LINES ? lines : [...lines.slice(0, MAX_LINES - 1), `… and ${lines.length - MAX_LINES + 1} more, which Fields lists`];
}

function content(className, p) {
  const lines = linesOf(p);
  return Object.assign(element("span", `${className} ${p.k ?? ""}`, ...lines.map((line) => element("div", "", line))), { title: lines.join("\n") });
}

const textHeight = (p) => LINE * Math.min(p.x.length, MAX_LINES);

const list = new Rows($("packets"), {
  heightOf: (i) => 4 + textHeight(packets[i]),
  keyOf: (i) => i,
  pick: (packet, go) => go({ packet }),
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
  pick: (packet, go) => go({ packet }),
  draw(rung) {
    const p = packets[rung.p];
    const folded = [rung.k && count(rung.k, "keep-alive"), rung.r && count(rung.r, "resend")].filter(Boolean).join(", ");
    const label = folded ? element("span", "rung fold", folded) : content("rung arrow", p);
    return element("div", `row side${p.s}`, element("span", "time soft", seconds(p) || p.n), label);
  },
});

const showConn = onChange((c) => {
  $("conn").selectedIndex = talkers.indexOf(c);
  $("ends").replaceChildren(...c.ends.map((end, side) => element("span", `side${side}`, end)));
  ladder.show(c.rungs);
});

const byteAt = (p, i) => parseInt(p.r.slice(2 * i, 2 * i + 2) || "0", 16);

// hexOf returns a packet's bytes and then each of its payloads, which start at any bit, as decode --json spells them.
function hexOf(p) {
  p.hex ??= [p.r, ...(p.b ?? []).map(([, , start, bits]) => {
    let hex = "";
    for (let bit = 0; bit < bits; bit += 8) {
      const [i, shift] = [(start + bit) >> 3, (start + bit) & 7];
      const byte = ((byteAt(p, i) | (byteAt(p, i + 1) << 8)) >> shift) & (0xff >> Math.max(0, bit + 8 - bits));
      hex += byte.toString(16).padStart(2, "0");
    }
    return hex;
  })];
  return p.hex;
}

function hasBytes(hex, wanted) {
  let at = hex.indexOf(wanted);
  while (at > 0 && at % 2) at = hex.indexOf(wanted, at + 1);
  return at >= 0;
}

// acks reports whether a packet acks an id, which its row may show within a run such as 27-29.
const acks = (p, id) => (p.a ?? "").split(" ")[1]?.split(",").some((run) => run.split("-")[0] <= id && id <= run.split("-").at(-1));

// matcher returns the test of a packet for a query in lower case.
function matcher(query) {
  const [, column, number] = /^(ack|id|#) ?(\d+)$/.exec(query) ?? [];
  if (column) return { ack: (p) => acks(p, Number(number)), id: (p) => p.i === Number(number), "#": (p) => p.c === Number(number) }[column];
  const hex = query.replace(/[\s:]/g, "");
  const isHex = /^([0-9a-f]{2})+$/.test(hex);
  return (p) => {
    p.row ??= [p.n, seconds(p), `#${p.c}`, p.m, p.i >= 0 && `id ${p.i}`, p.a, ...p.x.map((i) => strings[i])].filter(Boolean).join(" ").toLowerCase();
    return p.row.includes(query) || (isHex && hexOf(p).some((bytes) => hasBytes(bytes, hex)));
  };
}

function searchPackets() {
  const query = $("search").value.trim().toLowerCase();
  const matches = query ? matcher(query) : () => true;
  list.show(packets.flatMap((p, i) => (matches(p) ? [i] : [])));
  list.choose(state.packet);
  $("matches").textContent = query ? `${list.items.length} of ${packets.length}` : "";
}

const choosePacket = onChange((packet) => {
  showConn(connByNumber.get(packets[packet].c));
  ladder.choose(packet, true);
  list.choose(packet);
});
views.push(() => inActors() || choosePacket(state.packet));

for (const c of talkers) $("conn").append(new Option(`connection ${c.number}, ${c.stage ? `as far as ${c.stage}` : "no handshake seen"}`));
$("conn").addEventListener("change", () => jump({ packet: talkers[$("conn").selectedIndex].rungs[0].p }));
searchBox($("search"), list, searchPackets, () => {
  const exact = list.items.find((i) => String(packets[i].n) === $("search").value.trim());
  if (list.items.length) jump({ packet: exact ?? list.items[0] });
});
// A link leads to its packet even if the search has left that out.
addEventListener("followed", () => {
  if (list.at >= 0) return;
  $("search").value = "";
  searchPackets();
});

const widest = (text) => `${packets.reduce((most, p) => Math.max(most, text(p).length), 3)}ch`;
document.body.style.setProperty("--number-width", widest((p) => String(p.n)));
document.body.style.setProperty("--time-width", widest((p) => seconds(p) || String(p.n)));
searchPackets();
