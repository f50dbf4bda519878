// The Live view's list of results, newest first.

import { element } from "./dom.js";
import { badge, languageName, original, safeText } from "./results.js";

const MOST_ROWS = 200;

const keyOf = (source, id) => JSON.stringify([source, id]);
const isInUse = (row) => row.querySelector("details[open]") || row.matches(":focus-within");

export class Rows {
  #list;
  #shown = new Map();
  #waiting = new Map();
  paused = false;

  constructor(list) {
    this.#list = list;
  }

  get isEmpty() {
    return this.#shown.size === 0;
  }

  /** A deleted or edited post leaves at once, even if it is open or the list is paused. */
  update({ reset, removed, results }) {
    this.#holdingStill(() => {
      if (reset) this.clear();
      for (const [source, id] of removed) this.#remove(keyOf(source, id));
      for (const result of results) {
        const key = keyOf(result.source, result.id);
        this.#remove(key);
        this.#waiting.set(key, result);
      }
      for (const key of [...this.#waiting.keys()].slice(0, -MOST_ROWS)) this.#waiting.delete(key);
      if (reset || !this.paused) this.#showWaiting();
    });
  }

  clear() {
    this.#shown.clear();
    this.#waiting.clear();
    this.#list.replaceChildren();
  }

  #showWaiting() {
    for (const [key, result] of this.#waiting) {
      this.#shown.set(key, resultRow(result));
      this.#list.prepend(this.#shown.get(key));
    }
    this.#waiting.clear();
    for (const [key, row] of [...this.#shown].slice(0, -MOST_ROWS)) {
      if (!isInUse(row)) this.#remove(key);
    }
  }

  #remove(key) {
    this.#shown.get(key)?.remove();
    this.#shown.delete(key);
    this.#waiting.delete(key);
  }

  /** Keeps an original that is being read where it is on the screen, while `change` runs. */
  #holdingStill(change) {
    const read = [...this.#list.querySelectorAll("details[open]")].find((details) => {
      const { top, bottom } = details.getBoundingClientRect();
      return bottom > 0 && top < innerHeight;
    });
    const before = read?.getBoundingClientRect().top;
    change();
    if (read?.isConnected) scrollBy(0, read.getBoundingClientRect().top - before);
  }
}

function resultRow(result) {
  const facts = [
    result.community ?? result.source,
    result.language && languageName(result.language),
    result.labels.join(", "),
    result.review && `review: ${result.review}`,
  ].filter(Boolean);
  const body = element("div", "", post(safeText(result)));
  body.append(element("div", "facts quiet", facts.join(" · ")));
  if (result.text && result.text !== result.output) {
    const summary = element("summary", "", "Show the original");
    body.append(element("details", "", summary, post(original(result))));
  }
  return element("li", "", badge(result.action), body);
}

const post = (content) => Object.assign(element("p", "post", content), { dir: "auto" });
