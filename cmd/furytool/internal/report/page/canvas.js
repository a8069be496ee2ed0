// What the map and the plot share: a surface, and axes.

const MARGIN = { left: 62, right: 14, top: 24, bottom: 36 }; // pixels

// surface clears a canvas, and returns its pen, a way to dip that in the page's colours, and the box within the axes.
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
  ink("var(--soft)");
  return { pen, ink, box: { left: MARGIN.left, right: width - MARGIN.right, top: MARGIN.top, bottom: height - MARGIN.bottom } };
}

// extent widens a range to hold some numbers. Those that are null do not count.
function extent(numbers, [low, high] = [Infinity, -Infinity]) {
  for (const x of numbers) if (x !== null) [low, high] = [Math.min(low, x), Math.max(high, x)];
  return [low, high];
}

// axis maps a range onto pixels. Its ticks are round numbers, about `spacing` pixels apart.
function axis(title, [low, high], from, to, { spacing = 70, whole = false } = {}) {
  if (low > high) [low, high] = [0, 0];
  if (low === high) [low, high] = [low - Math.max(1, Math.abs(low) / 100), high + Math.max(1, Math.abs(high) / 100)];
  const rough = (high - low) / Math.max(1, Math.abs(to - from) / spacing);
  const power = 10 ** Math.floor(Math.log10(rough));
  const gap = Math.max(whole ? 1 : 0, power * ([1, 2, 5].find((k) => k * power >= rough * 0.8) ?? 10));
  const first = Math.ceil(low / gap);
  const ticks = Array.from({ length: clamp(Math.floor(high / gap) - first + 1, 50) }, (_, i) => +((first + i) * gap).toPrecision(12));
  return { title, ticks, at: (x) => from + ((to - from) * (x - low)) / (high - low) };
}

function drawAxes({ pen, ink, box }, x, y) {
  const label = (n) => (String(n).length > 8 ? n.toExponential(2) : String(n));
  ink("var(--line)");
  for (const tick of x.ticks) pen.fillRect(Math.round(x.at(tick)), box.top, 1, box.bottom - box.top);
  for (const tick of y.ticks) pen.fillRect(box.left, Math.round(y.at(tick)), box.right - box.left, 1);
  ink("var(--soft)");
  pen.textAlign = "center";
  for (const tick of x.ticks) pen.fillText(label(tick), x.at(tick), box.bottom + 15);
  pen.fillText(x.title, (box.left + box.right) / 2, box.bottom + 30);
  pen.textAlign = "right";
  for (const tick of y.ticks) pen.fillText(label(tick), box.left - 6, y.at(tick) + 4);
  pen.textAlign = "left";
  pen.fillText(y.title, 12, 15);
}

function dot(pen, x, y, radius, hollow) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  if (hollow) pen.stroke();
  else pen.fill();
}

// nearest returns the mark that is nearest to a pointer's event, with its distance.
function nearest(marks, event) {
  let best = { distance: Infinity };
  for (const mark of marks) {
    const distance = Math.hypot(mark.x - event.offsetX, mark.y - event.offsetY);
    if (distance < best.distance) best = { ...mark, distance };
  }
  return best;
}
