// The traffic chart and the findings.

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
        bar.addEventListener("click", () => showBitsOf([s.first[side][b]]));
        height += h;
      });
    }
  });
  shape("line", { x1: 0, x2: buckets.length, y1: 0, y2: 0 });
  traffic.series.forEach((s, i) => $("legend").appendChild(element("li", "", s.name)).style.setProperty("--colour", `var(--c${i})`));
  const label = (time, p) => (traffic.timed ? `${time.toFixed(3)} s, frame ${p.n}` : `frame ${p.n}`);
  $("axis").append(...[label(traffic.from, packets[0]), `client above, server below; tallest bar ${count(peak, "byte")}`, label(traffic.to, packets.at(-1))].map((text) => element("span", "", text)));
}

function listFindings() {
  const { listed = [], unlisted, elsewhere } = findings;
  const add = (className, ...children) => $("findings").appendChild(element("li", className, ...children));
  for (const f of listed) {
    const row = add("", element("b", f.severity, f.severity), " ", linkTo([f.packet]), `: ${f.message}`, element("small", "", f.advice));
    row.dataset.packet = f.packet;
    row.addEventListener("click", () => showBitsOf([f.packet]));
  }
  if (unlisted) add("warning", `${count(unlisted, "more finding")} did not fit here; furytool check lists them all.`);
  if (elsewhere) add("warning", `The filter leaves out the packets of ${count(elsewhere, "finding")}; furytool check lists them all.`);
  if (!$("findings").children.length) add("soft", "None: furytool check finds nothing wrong with these connections.");
}

drawTraffic();
listFindings();
