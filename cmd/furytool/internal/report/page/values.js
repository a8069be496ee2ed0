// The chosen actor's values at the chosen time.

function standing(a) {
  if (state.packet < a.from) return "not there yet";
  return state.packet < a.to ? `channel ${a.channel}` : "gone";
}

function lifeNotes(a) {
  const note = (className, ...parts) => element("p", className, ...parts);
  const start = a.opened ? ["It opens in ", linkTo([a.from])] : ["Its open is not on this page"];
  const end = {
    closed: () => [", and closes in ", linkTo([a.to])],
    "closed elsewhere": () => [", and it closes in a packet that is left out"],
    disconnected: () => [", and it ends with its connection"],
  }[a.end]?.() ?? [];
  return [note("soft", ...start, ...end, "."), ...staleness(a, state.packet).map(({ text, packet }) =>
    note("warning", `These values may be out of date: ${text}. The latest is in `, linkTo([packet]), "."))];
}

function valueRow(a, track) {
  const i = upTo(track.packets, state.packet);
  if (i < 0) return [];
  const spawned = track.name === "Location" && a.opened && track.sources[i][0] === a.from;
  const aside = track.call ? ` (call ${i + 1})` : spawned ? " (at its open)" : "";
  const name = Object.assign(element("button", "name", track.name + aside), { type: "button", title: "Plot it" });
  const row = element("div", "field", name, element("span", "value", strings[track.texts[i]]), linkTo(track.sources[i]));
  row.classList.toggle("chosen", plotted()?.track === track);
  row.addEventListener("click", () => {
    jump({ field: seriesOf(a).find((s) => s.track === track).name });
    $("plot").focus({ preventScroll: true });
  });
  return [row];
}

views.push(() => {
  if (!inActors()) return;
  const a = subject();
  $("values-of").textContent = a ? `${a.number} ${strings[a.class]}${a.player ? ` of ${a.player}` : ""}, ${standing(a)}` : "";
  const rows = a ? [...lifeNotes(a), ...a.tracks.flatMap((track) => valueRow(a, track))] : [element("p", "soft", "Choose an actor in the list or on the map.")];
  $("values").replaceChildren(...rows);
});
