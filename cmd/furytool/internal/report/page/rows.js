// Rows is a list that builds only the rows in view. Each item has a key, and those rise.
class Rows {
  constructor(box, { heightOf, keyOf, draw, pick }) {
    Object.assign(this, { box, heightOf, keyOf, draw, pick, items: [], tops: [0], at: -1, key: -1, inner: element("div", "") });
    box.append(this.inner);
    box.addEventListener("scroll", () => this.render());
    new ResizeObserver(() => this.reveal()).observe(box);
    // Rows are rebuilt as time passes, so a press and its release may meet different ones.
    box.addEventListener("mousedown", (event) => {
      const row = event.target.closest(".row");
      if (!row || event.button) return;
      event.preventDefault();
      box.focus({ preventScroll: true });
      pick(keyOf(this.items[row.dataset.index]), jump);
    });
    box.addEventListener("keydown", (event) => {
      const by = step(event.key, 10);
      if (!by) return;
      event.preventDefault();
      this.move(by);
    });
  }

  before(key) {
    return lastUpTo(this.items.length, (i) => this.keyOf(this.items[i]), key);
  }

  // move steps from what is chosen, also when a search has left that out.
  move(by) {
    const from = this.at >= 0 ? this.at : this.before(this.key) + (by < 0 ? 1 : 0);
    if (this.items.length) this.pick(this.keyOf(this.items[clamp(from + by, this.items.length)]), adjust);
  }

  show(items) {
    Object.assign(this, { items, at: -1, tops: [0] });
    for (const item of items) this.tops.push(this.tops.at(-1) + this.heightOf(item));
    this.inner.style.height = `${this.tops.at(-1)}px`;
    this.box.scrollTop = 0;
    this.render();
  }

  // choose marks the key's item or, with orBefore, the fold that holds it.
  choose(key, orBefore) {
    const i = this.before(key);
    Object.assign(this, { key, at: i >= 0 && (orBefore || this.keyOf(this.items[i]) === key) ? i : -1 });
    this.reveal();
  }

  reveal() {
    const { at, tops, box } = this;
    if (at >= 0 && box.clientHeight) box.scrollTop = Math.min(tops[at], Math.max(box.scrollTop, tops[at + 1] - box.clientHeight));
    this.render();
  }

  render() {
    const indexAt = (y) => Math.max(0, lastUpTo(this.items.length, (i) => this.tops[i], y));
    const first = Math.max(0, indexAt(this.box.scrollTop) - 5);
    const visible = this.items.slice(first, indexAt(this.box.scrollTop + this.box.clientHeight) + 6);
    this.inner.replaceChildren(...visible.map((item, i) => {
      const row = this.draw(item);
      const chosen = first + i === this.at;
      row.classList.toggle("chosen", chosen);
      row.id = `${this.box.id}-${first + i}`;
      row.setAttribute("role", "option");
      row.setAttribute("aria-selected", chosen);
      if (chosen) this.box.setAttribute("aria-activedescendant", row.id);
      row.dataset.index = first + i;
      Object.assign(row.style, { top: `${this.tops[first + i]}px`, height: `${this.heightOf(item)}px` });
      return row;
    }));
  }
}

// searchBox runs search as its text changes, and enter when Enter or the down arrow leaves it for its list.
function searchBox(input, rows, search, enter) {
  input.addEventListener("input", search);
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    rows.box.focus();
    enter();
  });
}
