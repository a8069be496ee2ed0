"use strict";
// What the report holds, and small helpers. Text from packets reaches the page only as text nodes.

const { traffic, findings, conns, packets, actors, shapes, strings } = JSON.parse(document.getElementById("data").textContent);
const COLOURS = 6;

const $ = (id) => document.getElementById(id);
const count = (n, noun, plural = `${noun}s`) => `${n} ${n === 1 ? noun : plural}`;
const clamp = (i, length) => Math.max(0, Math.min(length - 1, i));
const step = (key, page) => ({ ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity })[key];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

// lastUpTo returns the last index below length whose key is at most wanted, or -1. Keys must rise.
function lastUpTo(length, keyAt, wanted) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (keyAt(middle) <= wanted) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

// upTo returns the index of the last of some rising numbers that is at most wanted, or -1.
const upTo = (numbers, wanted) => lastUpTo(numbers.length, (i) => numbers[i], wanted);

// onChange returns a function that calls draw with its arguments, unless they are those of the last time.
function onChange(draw) {
  let last;
  return (...now) => {
    if (last && now.every((x, i) => x === last[i])) return;
    last = now;
    draw(...now);
  };
}

// Each packet's place on the axis of time, which never steps back: its seconds or, without any, its frame.
const times = [];
for (const p of packets) times.push(Math.max(times.at(-1) ?? -Infinity, traffic.timed ? p.t : p.l));
const timeOf = (i) => times[clamp(i, times.length)];
const share = (i) => (timeOf(i) - times[0]) / (times.at(-1) - times[0] || 1);
const seconds = (p) => (traffic.timed ? p.t.toFixed(3) : "");

const connByNumber = new Map(conns.map((c) => [c.number, Object.assign(c, { actors: [], chat: c.chat ?? [] })]));
for (const a of actors) connByNumber.get(a.conn).actors.push(Object.assign(a, { tracks: a.tracks ?? [] }));

const classes = new Map([...new Set(actors.map((a) => a.class))].map((name, i) => [name, i]));
const colourOf = (a) => `var(--c${1 + (classes.get(a.class) % COLOURS)})`;
const isLiving = (a, packet) => a.from <= packet && packet < a.to;

// seriesOf lists what can be plotted of an actor: each number, and each field that has none.
const seriesOf = (a) => a.tracks.flatMap((track) => (track.parts ?? [{ name: "" }]).map((part) => ({ track, part, name: track.name + part.name })));

// staleness says why, at a packet, an actor's values may be out of date. Each reason has the packet that last showed it.
function staleness(a, packet) {
  const named = !/^(archetype \d+|unknown class)$/.test(strings[a.class]);
  return [
    [a.doubtful, (n) => `${count(n, "doubtful bunch was", "doubtful bunches were")} left out; furytool detect may find why they do not fit`],
    [a.unread, (n) => `${count(n, "bunch", "bunches")} could not be read${named ? " to the end" : ", since the actor's class is not known; give --packages"}`],
    [a.gaps, (n) => `the capture lacks reliable bunches in ${count(n, "place")}`],
  ].flatMap(([at = [], spell]) => {
    const last = upTo(at, packet);
    return last < 0 ? [] : [{ text: spell(last + 1), packet: at[last] }];
  });
}
