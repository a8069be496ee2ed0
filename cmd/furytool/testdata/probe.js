// Put into a report by its tests, to look at it as a person would.
const probe = {
  errors: [],

  async settle() {
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    if (probe.errors.length) throw new Error(probe.errors.join("; "));
  },

  async until(holds) {
    while (!holds()) await probe.settle();
  },

  all: (selector) => [...document.querySelectorAll(selector)],
  text: (selector) => probe.all(selector).map((node) => node.innerText.replaceAll("\n", " ")).join(" | "),

  centre(selector, text) {
    const node = probe.all(selector).find((candidate) => (candidate.textContent || candidate.title).includes(text));
    if (!node) throw new Error(`no ${selector} has "${text}"`);
    node.scrollIntoView({ block: "center" });
    const box = node.getBoundingClientRect();
    return [box.left + box.width / 2, box.top + box.height / 2];
  },

  // on returns the point of the window for one of a canvas.
  on(selector, { x, y }) {
    const box = document.querySelector(selector).getBoundingClientRect();
    return [box.left + x, box.top + y];
  },

  choose(selector, text) {
    const select = document.querySelector(selector);
    select.selectedIndex = [...select.options].findIndex((option) => option.text.startsWith(text));
    select.dispatchEvent(new Event("change"));
  },

  // litNumber reads the lit bits, low bit first.
  litNumber: () => parseInt(probe.all("#bits .lit").map((cell) => cell.textContent).reverse().join(""), 2),

  // outOfSight lists the panes whose marked row cannot be seen, values that are squeezed, and the page if it overflows.
  outOfSight() {
    const hidden = probe.all("#packets, #ladder, #lives, #fields, #bits").filter((pane) => {
      const [outer, inner] = [pane.getBoundingClientRect(), pane.querySelector(".chosen, .lit")?.getBoundingClientRect()];
      return outer.width && (!inner || inner.top < outer.top - 1 || inner.top + 14 > outer.bottom || inner.left < outer.left || inner.right > outer.right + 1);
    }).map((pane) => pane.id);
    const root = document.documentElement;
    if (probe.all(".value").some((value) => value.offsetParent && value.offsetWidth < 120)) hidden.push("value");
    if (root.scrollWidth > innerWidth || (innerWidth > 900 && root.scrollHeight > innerHeight)) hidden.push("page");
    return hidden;
  },

  // faint lists the kinds of text whose contrast is under the 4.5 to 1 of WCAG AA.
  faint() {
    const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const known = new Map();
    const luminance = (layers) => {
      if (known.has(String(layers))) return known.get(String(layers));
      for (const colour of layers) Object.assign(pen, { fillStyle: colour }).fillRect(0, 0, 1, 1);
      const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((c) => (c <= 10 ? c / 3294.6 : ((c / 255 + 0.055) / 1.055) ** 2.4));
      return known.set(String(layers), 0.2126 * r + 0.7152 * g + 0.0722 * b).get(String(layers));
    };
    const behind = (node) => (node ? [...behind(node.parentElement), getComputedStyle(node).backgroundColor] : ["white"]);
    const speaks = (node) => node.checkVisibility() && (node.placeholder || [...node.childNodes].some((child) => child.nodeValue?.trim()));
    return [...new Set(probe.all("body *").filter(speaks).filter((node) => {
      const colour = getComputedStyle(node, node.placeholder ? "::placeholder" : null).color;
      const [dark, light] = [luminance(behind(node)), luminance([...behind(node), colour])].sort((a, b) => a - b);
      return (light + 0.05) / (dark + 0.05) < 4.5;
    }).map((node) => `${node.parentElement.className} > ${node.localName}.${node.className}`))];
  },
};
addEventListener("error", (event) => probe.errors.push(event.message));
