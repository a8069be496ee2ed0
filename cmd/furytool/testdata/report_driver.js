// Appended to a report by its test: it uses the page as a person would, and writes down what it saw.
{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((node) => node.textContent);
  const press = (node, key) => node.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true }));
  const type = (text) => Object.assign(all("#search")[0], { value: text }).dispatchEvent(new Event("input"));
  const background = () => getComputedStyle(document.body).backgroundColor;
  const seen = { linked: texts("#link"), ladder: texts("#ladder .rung"), findings: texts("#findings li"), legend: texts("#legend li") };

  all("#bits i")[0].dispatchEvent(new MouseEvent("mouseover", { bubbles: true }));
  seen.hovered = [texts("#bits .lit").join(""), ...texts("#fields .lit .name, #fields .lit .value")];
  press(all("#fields")[0], "ArrowDown");
  seen.stepped = [texts("#bits .lit").join(""), ...texts("#fields .lit .name")];
  press(all("#packets")[0], "End");
  seen.last = [location.hash, ...texts("#packets .chosen .text")];
  press(document.body, "/");
  seen.focus = [document.activeElement.id];
  type("hello");
  seen.matches = [...texts("#matches"), ...texts("#packets .text")];
  type("");
  seen.rows = [String(all(".row").length < 200)];
  const before = background();
  all("#theme")[0].click();
  seen.themed = [String(background() !== before)];
  seen.injected = [String(Boolean(window.injected) || all("img, iframe, main script").length > 0)];
  const out = parent.document.body.appendChild(document.createElement("output"));
  out.textContent = encodeURIComponent(JSON.stringify(seen));
}
