// The choice of view, the theme, and the keys that work anywhere.

views.unshift(() => {
  document.querySelector("main").classList.toggle("actors", inActors());
  $("view-actors").ariaPressed = inActors();
  $("view-packets").ariaPressed = !inActors();
});

$("views").hidden = !actors.length;
$("view-packets").addEventListener("click", () => jump({ view: "" }));
$("view-actors").addEventListener("click", () => {
  if (subject()) return jump({ view: "actors" });
  const c = watched().actors.length ? watched() : watchable[0];
  // Nothing has happened yet at the first packet, so the view then starts where the trails are longest.
  jump({ ...watch(c), packet: state.packet || lastMoment(c) });
});

// A browser may refuse a local file its storage, and the theme then lasts only as long as the page.
function withStorage(use) {
  try {
    use(localStorage);
  } catch {}
}
withStorage((storage) => {
  const theme = storage.getItem("furytool-theme");
  if (theme) document.documentElement.dataset.theme = theme;
});
$("theme").addEventListener("click", () => {
  const root = document.documentElement.dataset;
  const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = dark ? "light" : "dark";
  withStorage((storage) => storage.setItem("furytool-theme", root.theme));
  draw();
});

function selectText(input) {
  input.focus();
  input.select();
}

addEventListener("keydown", (event) => {
  if (event.target.matches("input:not([type=range]), select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const by = { j: 1, k: -1 }[event.key];
  if (by && inActors()) adjust({ packet: clamp(state.packet + by, packets.length) });
  else if (by) list.move(by);
  else if (event.key === " " && inActors() && !event.target.matches("button")) togglePlay();
  else if (event.key === "/") selectText($(inActors() ? "lives-search" : "search"));
  else return;
  event.preventDefault();
});

// While the actors are shown, the connection stays put as the time moves over other connections' packets.
function arrive() {
  readAddress();
  if (inActors() && !connByNumber.has(Number(state.conn))) state.conn = watched().number;
}
addEventListener("popstate", arrive);
arrive();
