// The plot of one field over time. Picking a point moves the time to it.

let points = []; // where the plot has drawn each value
let picked = -1; // which tells apart the values of one packet

// plotted returns the series that the address names or, failing that, the player's path or the actor's busiest.
function plotted() {
  const all = subject() ? seriesOf(subject()) : [];
  const busiest = () => all.filter((s) => s.part.values).toSorted((p, q) => q.track.packets.length - p.track.packets.length)[0];
  return all.find((s) => s.name === state.field) ?? all.find((s) => s.name === `${watched().path}.x`) ?? busiest() ?? all[0];
}

const currentPoint = ({ track }) => (track.packets[picked] === state.packet ? picked : upTo(track.packets, state.packet));

function pickPoint(series, i, go) {
  picked = clamp(i, series.track.packets.length);
  pause();
  go({ packet: series.track.packets[picked], field: series.name });
}

const listSeries = onChange((a) => $("plotted").replaceChildren(...(a ? seriesOf(a) : []).map((s) => new Option(s.name))));

function describePoint({ track, part, name }, i) {
  if (i < 0) return [element("span", "soft", "It has no value yet at this time.")];
  const value = part.values?.[i] ?? null;
  const text = value === null || !part.name ? `${track.name} = ${strings[track.texts[i]]}` : `${name} = ${Number.isInteger(value) ? value : +value.toPrecision(7)}`;
  const time = traffic.timed ? ` at ${seconds(packets[track.packets[i]])} s` : "";
  return [element("span", "", `${text}${time} (${i + 1} of ${track.packets.length})`), linkTo(track.sources[i], `its bits, in frame ${packets[track.sources[i][0]].n}`)];
}

function drawPlot() {
  if (!inActors()) return;
  const [a, series] = [subject(), plotted()];
  listSeries(a);
  $("point").replaceChildren(...(series ? describePoint(series, currentPoint(series)) : []));
  const sheet = surface($("plot"));
  const { pen, ink, box } = sheet;
  points = [];
  if (!series) return pen.fillText(a ? "This actor has no values on this page." : "", 12, 20);
  const { track, part, name } = series;
  const values = part.values ?? track.packets.map(() => 0);
  const across = axis(traffic.timed ? "seconds" : "frame", [times[0], times.at(-1)], box.left, box.right, { whole: !traffic.timed });
  const up = axis(`${name} (${part.unit ?? "a mark each time that it is sent"})`, extent(values), box.bottom - 6, box.top + 6, { spacing: 36, whole: values.every(Number.isInteger) });
  drawAxes(sheet, across, part.values ? up : { ...up, ticks: [] });
  $("plotted").value = name;
  $("plot").ariaDescription = `${up.title} from ${up.ticks[0]} to ${up.ticks.at(-1)}; ${across.title} from ${across.ticks[0]} to ${across.ticks.at(-1)}`;
  points = values.map((value, i) => ({ i, x: across.at(timeOf(track.packets[i])), y: value === null ? box.top : up.at(value) }));
  ink(colourOf(a));
  pen.lineWidth = 1.25;
  pen.beginPath();
  for (const { i, x, y } of part.values && !track.call ? points : []) { // a property holds until the next
    pen.lineTo(x, y);
    pen.lineTo(points[i + 1]?.x ?? Math.max(x, across.at(timeOf(a.to))), y);
  }
  pen.stroke();
  for (const { x, y } of points) pen.fillRect(x - 1.5, y - 1.5, 3, 3);
  ink("var(--text)");
  pen.fillRect(across.at(timeOf(state.packet)), box.top, 1, box.bottom - box.top);
  const current = points[currentPoint(series)];
  if (current) dot(pen, current.x, current.y, 5, true);
}

views.push(drawPlot);
new ResizeObserver(drawPlot).observe($("plot"));
$("plotted").addEventListener("change", () => jump({ field: $("plotted").value }));
$("plot").addEventListener("click", (event) => points.length && pickPoint(plotted(), nearest(points, event).i, jump));
$("plot").addEventListener("dblclick", () => points.length && showBitsOf(plotted().track.sources[picked]));
$("plot").addEventListener("keydown", (event) => {
  if (!points.length) return;
  const series = plotted();
  const i = currentPoint(series);
  const extreme = (sign) => points.reduce((best, p) => (sign * p.y < sign * best.y ? p : best)).i;
  const between = series.track.packets[i] !== state.packet;
  const next = { ArrowLeft: between ? i : i - 1, ArrowRight: i + 1, PageUp: i - 10, PageDown: i + 10, Home: 0, End: Infinity, ArrowUp: extreme(1), ArrowDown: extreme(-1) }[event.key];
  if (event.key === "Enter" && i >= 0) showBitsOf(series.track.sources[i]);
  if (next === undefined) return;
  event.preventDefault();
  pickPoint(series, next, adjust);
});
