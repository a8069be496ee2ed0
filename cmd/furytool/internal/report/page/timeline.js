// The time line: the choice of connection, play and pause, the box that goes to a frame, and marks for chat and doubt.

const UNTIMED_RATE = 30; // frames a second
const MAX_MARKS = 500; // of doubt
const watchable = conns.filter((c) => c.actors.length);
let playing = 0; // the animation frame that is awaited

const doubtsOf = (c) => c.actors.flatMap((a) => a.doubtful ?? []);
const spellChat = (line) => (line.who ? `${line.who}: ${line.text}` : line.text);

// lastMoment returns the last packet at which a connection has an actor.
const lastMoment = (c) => clamp(c.actors.reduce((last, a) => Math.max(last, a.to - 1), 0), packets.length);

// watch returns the changes that turn to a connection, with its own player chosen.
function watch(c) {
  const own = c.actors.find((a) => a.own && seriesOf(a).some((s) => s.name === `${c.path}.x`)) ?? c.actors.find((a) => a.own) ?? c.actors[0];
  return { view: "actors", conn: c.number, actor: own.number, field: "", map: "" };
}

function pause() {
  cancelAnimationFrame(playing);
  playing = 0;
  $("play").textContent = "Play";
}

function play() {
  const end = lastMoment(watched());
  if (state.packet >= end) adjust({ packet: watched().actors.reduce((first, a) => Math.min(first, a.from), end) });
  let [clock, at, then] = [timeOf(state.packet), state.packet, null];
  const advance = (now) => {
    if (state.packet !== at) clock = timeOf(state.packet);
    clock += ((now - (then ?? now)) / 1000) * $("speed").value * (traffic.timed ? 1 : UNTIMED_RATE);
    [at, then] = [Math.min(end, Math.max(state.packet, upTo(times, clock))), now];
    playing = requestAnimationFrame(advance);
    if (at !== state.packet) adjust({ packet: at });
    if (at >= end) pause();
  };
  playing = requestAnimationFrame(advance);
  $("play").textContent = "Pause";
}

const togglePlay = () => (playing ? pause() : play());

const drawMarks = onChange((c) => {
  const mark = (className, packet, label) => {
    const button = Object.assign(element("button", className), { type: "button", title: label, ariaLabel: label, tabIndex: className === "chat" ? 0 : -1 });
    button.style.left = `${100 * share(packet)}%`;
    button.addEventListener("click", () => jump({ packet }));
    return button;
  };
  const doubts = new Map(doubtsOf(c).map((packet) => [Math.round(MAX_MARKS * share(packet)), packet]));
  $("marks").replaceChildren(
    ...[...doubts.values()].map((packet) => mark("doubt", packet, `a doubtful bunch in frame ${packets[packet].n}`)),
    ...c.chat.map((line) => mark("chat", line.source[0], spellChat(line))));
  $("watched").selectedIndex = watchable.indexOf(c);
});

views.push(() => {
  if (!inActors()) return pause();
  const [c, p] = [watched(), packets[state.packet]];
  drawMarks(c);
  $("slider").value = share(state.packet);
  $("slider").ariaValueText = `frame ${p.n}`;
  if (document.activeElement !== $("frame")) $("frame").value = p.n;
  $("clock").textContent = traffic.timed ? `${seconds(p)} s` : "";
  $("moment").replaceWith(Object.assign(linkTo([state.packet], "show its packet"), { id: "moment" }));
  const line = c.chat[lastUpTo(c.chat.length, (i) => c.chat[i].source[0], state.packet)];
  const silence = c.chat.length ? `${count(c.chat.length, "line")} of chat to come, marked above.` : "No chat on this connection.";
  $("said").replaceChildren(...(line ? [linkTo(line.source), " ", spellChat(line)] : [element("span", "soft", silence)]));
});

for (const c of watchable) {
  const doubts = doubtsOf(c).length;
  $("watched").append(new Option([`connection ${c.number}`, c.player, doubts && count(doubts, "doubtful bunch", "doubtful bunches")].filter(Boolean).join(", ")));
}
$("watched").addEventListener("change", () => jump(watch(watchable[$("watched").selectedIndex])));
$("play").addEventListener("click", togglePlay);
$("slider").addEventListener("input", () => adjust({ packet: Math.max(0, lastUpTo(packets.length, share, Number($("slider").value))) }));
$("slider").addEventListener("keydown", (event) => {
  const by = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 }[event.key];
  if (!by) return;
  event.preventDefault();
  adjust({ packet: clamp(state.packet + by, packets.length) });
});
$("frame").addEventListener("focus", () => $("frame").select());
$("jump").addEventListener("submit", (event) => {
  event.preventDefault();
  const text = $("frame").value.trim();
  const wanted = /^\d+$/.test(text) ? Number(text) : NaN;
  const exact = packets.findIndex((p) => p.n === wanted);
  pause();
  if (!Number.isNaN(wanted)) jump({ packet: exact >= 0 ? exact : Math.max(0, packets.findLastIndex((p) => p.n < wanted)) });
  if (exact < 0) $("lost").textContent = `Frame ${text} is not in this report, so this is frame ${packets[state.packet].n}.`;
});
