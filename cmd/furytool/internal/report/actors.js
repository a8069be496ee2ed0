
// The actors' view. Its moment is the chosen packet.

const TRAIL = 12; // positions
let subject = -1; // the chosen actor
let marks = []; // where the map has drawn each actor

const classes = [...new Set(actors.map((a) => a.class))];
const colourOf = (a) => `var(--c${1 + (classes.indexOf(a.class) % COLOURS)})`;
const titleOf = (a) => `${conns.length > 1 ? `#${a.conn} ` : ""}${a.number} ${strings[a.class]}`;
const timeOf = (i) => (traffic.timed ? packets[clamp(i, packets.length)].t : i + 1);
const share = (i) => Math.min(1, (timeOf(i) - traffic.from) / (traffic.to - traffic.from));
const newest = (track) => lastUpTo(track.packets.length, (i) => track.packets[i], chosen);
const isLiving = (a) => a.conn === packets[chosen].c && a.from <= chosen && chosen < a.to;
const positionOf = (a) => a.tracks.find((track) => track.position);

const lives = new Rows($("lives"), {
  heightOf: () => 22,
  keyOf: (i) => i,
  pick: (i) => chooseActor(i),
  draw(i) {
    const a = actors[i];
    const bar = element("b", "");
    Object.assign(bar.style, { left: `${100 * share(a.from)}%`, right: `${100 - 100 * share(a.to)}%` });
    const row = element("div", "row", element("span", "class", titleOf(a)), element("span", "span", bar));
    row.style.setProperty("--colour", colourOf(a));
    return row;
  },
});

function showView(ofActors) {
  document.querySelector("main").classList.toggle("actors", ofActors);
  $("view-actors").setAttribute("aria-pressed", ofActors);
  $("view-packets").setAttribute("aria-pressed", !ofActors);
  if (ofActors) showMoment();
}

// linkTo returns a link that opens a packet, with one of its fields lit.
function linkTo(packet, span, text) {
  const link = Object.assign(element("a", "", text ?? `packet ${packets[packet].n}`), { href: `#packet-${packets[packet].l}` });
  link.addEventListener("click", (event) => {
    event.preventDefault();
    showView(false);
    go(packet);
    showBits(packets[packet]);
    light(span, true);
    $("fields").focus();
  });
  return link;
}

function chooseActor(i) {
  const a = actors[i];
  subject = i;
  lives.choose(i);
  const options = a.tracks.flatMap((track, t) => track.parts.map((part, p) => new Option(strings[track.name] + part, `${t} ${p}`)));
  const before = $("plotted").selectedOptions[0]?.text;
  $("plotted").replaceChildren(...options);
  $("plotted").selectedIndex = Math.max(0, options.findIndex((option) => option.text === before));
  if (!isLiving(a)) go(clamp(a.from, packets.length));
  showMoment();
}

function showValues(a) {
  const state = chosen < a.from ? "not yet open" : chosen >= a.to ? "closed" : `channel ${a.channel}`;
  $("values-of").textContent = `${titleOf(a)}, ${state}, at packet ${packets[chosen].n}`;
  const rows = a.tracks.flatMap((track) => {
    const i = newest(track);
    if (i < 0) return [];
    const name = strings[track.name] + (track.call ? ` (call ${i + 1})` : "");
    const source = track.spans[i] < 0 ? "" : linkTo(track.packets[i], track.spans[i]);
    return [element("div", "field", element("span", "name", name), element("span", "value", strings[track.texts[i]]), source)];
  });
  const ends = [["opened", a.from], ["closed", a.closed ? a.to : packets.length]].filter(([, i]) => i < packets.length);
  $("values").replaceChildren(...ends.map(([word, i]) => element("div", "field", element("span", "name info", word), linkTo(i, -1))), ...rows);
}

// surface returns a canvas's cleared context in the page's pixels, and a way to resolve the page's colours.
function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  const colours = {};
  const ink = (colour) => {
    if (!colours[colour]) {
      canvas.style.color = colour;
      colours[colour] = getComputedStyle(canvas).color;
    }
    pen.strokeStyle = pen.fillStyle = colours[colour];
  };
  return { pen, ink, width, height };
}

const extent = (numbers, [low, high] = [Infinity, -Infinity]) => numbers.reduce(([a, b], x) => [Math.min(a, x), Math.max(b, x)], [low, high]);
const [acrossX, acrossY] = [0, 1].map((axis) => actors.map(positionOf).reduce((so, track) => (track ? extent(track.numbers[axis], so) : so), undefined));

function drawMap() {
  const { pen, ink, width, height } = surface($("map"));
  marks = [];
  ink("var(--soft)");
  if (!acrossX) return pen.fillText("No actor has a position.", 12, 20);
  const margin = 26;
  const scale = Math.min((width - 2 * margin) / (acrossX[1] - acrossX[0] || 1), (height - 2 * margin) / (acrossY[1] - acrossY[0] || 1));
  const place = (track, i) => [
    width / 2 + scale * (track.numbers[0][i] - (acrossX[0] + acrossX[1]) / 2), height / 2 + scale * (track.numbers[1][i] - (acrossY[0] + acrossY[1]) / 2)];
  pen.fillText(`x ${acrossX.join(" to ")} →    y ${acrossY.join(" to ")} ↓`, 12, height - 8);
  const living = actors.flatMap((a, i) => (isLiving(a) && positionOf(a) && newest(positionOf(a)) >= 0 ? [i] : []));
  const spot = (i) => place(positionOf(actors[i]), newest(positionOf(actors[i])));
  for (const i of living) {
    const track = positionOf(actors[i]);
    const last = newest(track);
    const [x, y] = place(track, last);
    ink(colourOf(actors[i]));
    Object.assign(pen, { globalAlpha: i === subject ? 0.9 : 0.35, lineWidth: i === subject ? 2 : 1 });
    pen.beginPath();
    for (let at = Math.max(0, last - TRAIL * (i === subject ? 20 : 4)); at <= last; at++) pen.lineTo(...place(track, at));
    pen.stroke();
    pen.globalAlpha = 1;
    pen.beginPath();
    pen.arc(x, y, i === subject ? 6 : 4, 0, 2 * Math.PI);
    pen.fill();
    ink("var(--text)");
    const alone = () => living.every((other) => other === i || Math.hypot(...spot(other).map((v, axis) => v - [x, y][axis])) > 10);
    if (i === subject || (living.length <= 16 && alone())) pen.fillText(titleOf(actors[i]), Math.min(x + 8, width - 4 - pen.measureText(titleOf(actors[i])).width), y - 7);
    marks.push({ i, x, y });
  }
}

function plotted() {
  const [t, p] = $("plotted").value.split(" ");
  const track = actors[subject].tracks[t];
  return track && { track, numbers: track.numbers[p] };
}

function drawPlot() {
  const { pen, ink, width, height } = surface($("plot"));
  const series = plotted();
  $("plot-range").textContent = series ? extent(series.numbers).map((x) => +x.toPrecision(7)).join(" to ") : "this actor has no numbers";
  if (!series) return;
  const [low, high] = extent(series.numbers);
  const x = (packet) => 12 + (width - 24) * share(packet);
  const y = (value) => height - 12 - ((height - 24) * (value - low || 0)) / (high - low || 1);
  ink(colourOf(actors[subject]));
  pen.lineWidth = 1.5;
  pen.beginPath();
  series.numbers.forEach((value, i) => {
    pen.lineTo(x(series.track.packets[i]), y(value));
    pen.lineTo(x(series.track.packets[i + 1] ?? actors[subject].to), y(value));
  });
  pen.stroke();
  ink("var(--text)");
  pen.fillRect(x(chosen), 0, 1, height);
}

function showMoment() {
  if (!$("lives").offsetParent) return;
  if (subject < 0) return chooseActor(0);
  $("slider").value = chosen;
  $("moment").replaceWith(Object.assign(linkTo(chosen, -1, `${seconds(packets[chosen])} packet ${packets[chosen].n}`), { id: "moment" }));
  $("lives").style.setProperty("--now", `${100 * share(chosen)}%`);
  showValues(actors[subject]);
  drawMap();
  drawPlot();
}

function searchActors() {
  const query = $("lives-search").value.trim().toLowerCase();
  lives.show(actors.flatMap((a, i) => (`${titleOf(a)} channel ${a.channel}`.toLowerCase().includes(query) ? [i] : [])));
  lives.choose(subject);
  $("lives-count").textContent = query ? `${lives.items.length} of ${actors.length}` : actors.length;
}

$("views").hidden = !actors.length;
$("view-packets").addEventListener("click", () => showView(false));
$("view-actors").addEventListener("click", () => showView(true));
$("lives-search").addEventListener("input", searchActors);
$("lives-search").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" && event.key !== "ArrowDown") return;
  event.preventDefault();
  $("lives").focus();
  lives.move(-Infinity);
});
$("slider").max = packets.length - 1;
$("slider").addEventListener("input", () => go(Number($("slider").value)));
$("plotted").addEventListener("change", drawPlot);
$("map").addEventListener("click", (event) => {
  const distance = (mark) => Math.hypot(mark.x - event.offsetX, mark.y - event.offsetY);
  const nearest = marks.toSorted((a, b) => distance(a) - distance(b))[0];
  if (nearest && distance(nearest) < 20) chooseActor(nearest.i);
});
$("plot").addEventListener("click", (event) => {
  const track = plotted()?.track;
  const wanted = (event.offsetX - 12) / ($("plot").clientWidth - 24);
  if (track) go(clamp(track.packets[Math.max(0, lastUpTo(track.packets.length, (i) => share(track.packets[i]), wanted))], packets.length));
});
addEventListener("chosen", showMoment);
new ResizeObserver(showMoment).observe($("map-pane"));
searchActors();
showView(false);
