// The list of one connection's actors, and its search.

let hits = new Map(); // for an actor that the search found by a value: that field and its text

const lives = new Rows($("lives"), {
  heightOf: () => 22,
  keyOf: (a) => a.number,
  pick: chooseActor,
  draw(a) {
    const bar = element("b", a.opened ? "" : "earlier");
    Object.assign(bar.style, { left: `${100 * share(a.from)}%`, right: `${100 - 100 * share(a.to)}%` });
    const label = element("span", "class", `${a.number} ${strings[a.class]}`);
    if (a.player) label.append(" ", element("b", "", a.player));
    if (a.doubtful) label.append(" ", element("span", "doubt", `${a.doubtful.length} doubtful`));
    if (hits.has(a)) label.append(" ", element("span", "soft", hits.get(a).text));
    const row = element("div", `row ${isLiving(a, state.packet) ? "" : "absent"}`, label, element("span", "span", bar));
    row.title = label.textContent;
    row.style.setProperty("--colour", colourOf(a));
    return row;
  },
});

// chooseActor keeps the time, and the field if this actor has it too.
function chooseActor(number, go) {
  const a = watched().actors.find((other) => other.number === number);
  const all = seriesOf(a);
  const field = all.find((s) => s.track === hits.get(a)?.track) ?? all.find((s) => s.name === state.field);
  go({ conn: a.conn, actor: number, field: field?.name ?? "" });
}

// findValue returns the first of an actor's fields or values that holds the query, which may be Name=value.
function findValue(a, query) {
  for (const track of a.tracks) {
    for (const i of track.texts) {
      const text = `${track.name}=${strings[i]}`;
      if (text.toLowerCase().includes(query) || text.replace('="', "=").toLowerCase().includes(query)) return { track, text };
    }
  }
}

function searchActors() {
  const query = $("lives-search").value.trim().toLowerCase();
  const all = watched().actors;
  hits = new Map();
  lives.show(all.filter((a) => {
    if (`${a.number} ${strings[a.class]} ${a.player ?? ""}\n${strings[a.class]} channel ${a.channel}`.toLowerCase().includes(query)) return true;
    const hit = findValue(a, query);
    return hit && hits.set(a, hit);
  }));
  lives.choose(Number(state.actor));
  $("lives-count").textContent = query ? `${lives.items.length} of ${all.length}` : all.length;
}

const listActors = onChange(searchActors);
const markActor = onChange((_, number) => lives.choose(number));
views.push(() => {
  if (!inActors()) return;
  listActors(watched());
  markActor(watched(), Number(state.actor));
  $("lives").style.setProperty("--now", `${100 * share(state.packet)}%`);
  lives.render();
});
searchBox($("lives-search"), lives, searchActors, () => lives.items.length && chooseActor(lives.items[0].number, jump));
