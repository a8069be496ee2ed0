// Appended to a report of actors by its test: in both themes it moves by keyboard, and notes whatever is chosen but out of sight.
{
  const one = (selector) => document.querySelector(selector);
  const press = (selector, key) => one(selector).dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true }));
  const type = (selector, text) => Object.assign(one(selector), { value: text }).dispatchEvent(new Event("input"));
  const seen = { lost: [one("#lost").textContent], hidden: [], painted: [] };
  const within = (pane, selector) => {
    const [outer, inner] = [one(pane).getBoundingClientRect(), one(`${pane} ${selector}`).getBoundingClientRect()];
    if (inner.top < outer.top - 1 || inner.top + 14 > outer.bottom || inner.left < outer.left || inner.right > outer.right + 1) seen.hidden.push(pane);
  };
  for (let theme = 0; theme < 2; theme++) {
    one("#theme").click();
    for (const key of ["End", "PageUp", "Home", "PageDown"]) {
      press("#packets", key);
      within("#packets", ".chosen");
      within("#ladder", ".chosen");
      for (const move of ["End", "PageUp"]) {
        press("#fields", move);
        within("#fields", ".lit");
        within("#bits", ".lit");
      }
    }
    one("#view-actors").click();
    press("#lives", "End");
    within("#lives", ".chosen");
    type("#lives-search", "arenapawn channel 6");
    press("#lives-search", "Enter");
    type("#slider", 15);
    const map = one("#map");
    seen.painted.push(String(map.getContext("2d").getImageData(0, 0, map.width, map.height - 30).data.some(Boolean)));
    const health = [...document.querySelectorAll("#values .field")].find((row) => row.firstChild.textContent === "Health");
    health.lastChild.click();
    seen.health = [health.children[1].textContent, location.hash, one("#fields .lit .name").textContent];
    within("#bits", ".lit");
    if (document.documentElement.scrollWidth > innerWidth || (innerWidth > 900 && document.documentElement.scrollHeight > innerHeight)) seen.hidden.push("page");
  }
  type("#search", "00 80 05 20 80 c0");
  seen.hex = [one("#packets .number").textContent];
  parent.document.body.appendChild(document.createElement("output")).textContent = encodeURIComponent(JSON.stringify(seen));
}
