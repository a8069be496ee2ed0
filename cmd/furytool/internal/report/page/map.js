// The map, which shows any vector from above. By default it shows where the client says that its
// player is, since a server seldom tells a client its own place, and the others at their Location.

const TRAIL = 48; // positions, for an actor that is neither chosen nor the client's own
let spots = []; // where the map has drawn each actor
let chart; // the vector that is mapped, each actor's path by it, and their extent

// vectorsOf returns an actor's vectors by name.
function vectorsOf(a) {
  a.vectors ??= new Map(a.tracks.flatMap((track) => (track.parts ?? []).flatMap((part, i) =>
    (part.vector ? [[track.name + part.name.slice(0, -2), { track, xs: part.values, ys: track.parts[i + 1].values }]] : []))));
  return a.vectors;
}

const makeChart = onChange((c, wanted) => {
  const all = new Map(c.actors.flatMap((a) => [...vectorsOf(a)]));
  const name = [wanted, c.path, "Location", ...all.keys()].find((candidate) => all.has(candidate));
  const paths = new Map(c.actors.flatMap((a) => {
    const path = vectorsOf(a).get(name) ?? (all.get(name)?.track.call && vectorsOf(a).get("Location"));
    return path ? [[a, path]] : [];
  }));
  const across = (key) => [...paths.values()].reduce((range, path) => extent(path[key], range), [Infinity, -Infinity]);
  chart = { name, paths, xs: across("xs"), ys: across("ys") };
  $("mapped").replaceChildren(...[...all.keys()].sort().map((key) => new Option(all.get(key).track.call ? `${key}, others by Location` : key, key, false, key === name)));
});

// squareAxes gives both axes one scale, at which all paths fit.
function squareAxes(box) {
  const [width, height] = [box.right - box.left, box.bottom - box.top];
  const scale = 1.1 * Math.max((chart.xs[1] - chart.xs[0] || 100) / width, (chart.ys[1] - chart.ys[0] || 100) / height);
  const around = ([low, high], pixels) => [(low + high - scale * pixels) / 2, (low + high + scale * pixels) / 2];
  return [axis("x, in world units", around(chart.xs, width), box.left, box.right), axis("y, in world units", around(chart.ys, height), box.top, box.bottom, { spacing: 50 })];
}

function drawLabels({ pen, ink, box }, chosen) {
  const taken = [];
  const rank = (a) => (a === chosen ? 0 : a.player ? 1 : 2);
  ink("var(--text)");
  for (const { a, x, y } of spots.toSorted((p, q) => rank(p.a) - rank(q.a))) {
    const text = a.player ?? `${a.number} ${strings[a.class]}`;
    const width = pen.measureText(text).width;
    const left = Math.min(x + 8, box.right - width);
    if ((rank(a) === 2 && spots.length > 16) || taken.some((t) => Math.abs(t.y - y) < 12 && left < t.left + t.width + 4 && t.left < left + width + 4)) continue;
    taken.push({ left, y, width });
    pen.fillText(text, left, y - 7);
  }
}

function drawMap() {
  if (!inActors()) return;
  makeChart(watched(), state.map);
  const sheet = surface($("map"));
  const { pen, ink } = sheet;
  const chosen = subject();
  spots = [];
  $("map-note").textContent = "";
  if (!(chart.xs[0] <= chart.xs[1])) return pen.fillText("No actor of this connection has a vector on this page.", 12, 20);
  const [across, down] = squareAxes(sheet.box);
  drawAxes(sheet, across, down);
  for (const [a, { track, xs, ys }] of chart.paths) {
    const last = upTo(track.packets, state.packet);
    if (last < 0 || (a.info && a !== chosen) || !isLiving(a, state.packet) || xs[last] === null || ys[last] === null) continue;
    const prominent = a === chosen || a.own;
    ink(colourOf(a));
    Object.assign(pen, { globalAlpha: prominent ? 0.9 : 0.4, lineWidth: a === chosen ? 2 : 1.25 });
    pen.beginPath();
    for (let i = prominent ? 0 : Math.max(0, last - TRAIL); i <= last; i++) if (xs[i] !== null && ys[i] !== null) pen.lineTo(across.at(xs[i]), down.at(ys[i]));
    pen.stroke();
    const stale = !track.call && staleness(a, state.packet).some((reason) => reason.packet > track.packets[last]);
    const spot = { a, x: across.at(xs[last]), y: down.at(ys[last]) };
    Object.assign(pen, { globalAlpha: 1, lineWidth: 1.5 });
    dot(pen, spot.x, spot.y, a === chosen ? 6 : 4, stale);
    if (stale) $("map-note").textContent = "hollow: may have moved since; see its Values";
    spots.push(spot);
  }
  if (!spots.length) $("map-note").textContent = "nothing is here at this time";
  drawLabels(sheet, chosen);
}

views.push(drawMap);
new ResizeObserver(drawMap).observe($("map"));
$("mapped").addEventListener("change", () => jump({ map: $("mapped").value }));
$("map").addEventListener("click", (event) => {
  const { a, distance } = nearest(spots, event);
  if (distance < 20) chooseActor(a.number, jump);
});
