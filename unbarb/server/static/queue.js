// The Review view's side: the filters, the counts, and how often each label is overturned.

import { button, byId, element, percent, toned } from "./dom.js";
import { duration } from "./item.js";

const KINDS = ["self_harm", "threat", "withheld", "appeal", "report", "unsupported", "doubtful"];

const figure = (count) => count.toLocaleString("en");

export class QueuePanel {
  #form = byId("queue-filter");
  #kind = null;
  #kindButtons;

  constructor(onFilter) {
    this.#kindButtons = KINDS.map((kind) => {
      const choice = button("filter", kind, () => {
        this.#kind = this.#kind === kind ? null : kind;
        for (const other of this.#kindButtons) other.ariaPressed = String(other.value === this.#kind);
        onFilter();
      });
      choice.append(element("small", ""));
      return toned(Object.assign(choice, { value: kind, ariaPressed: "false" }), kind);
    });
    byId("kinds").append(...this.#kindButtons);
    let isPointing = false;
    this.#form.addEventListener("pointerdown", () => (isPointing = true));
    this.#form.addEventListener("keydown", () => (isPointing = false));
    this.#form.onchange = ({ target }) => {
      if (isPointing) target.blur(); // the arrow keys also change a list, and must stay in it
      onFilter();
    };
    this.#form.onsubmit = (event) => {
      event.preventDefault();
      document.activeElement.blur(); // so that the next key decides, and is not typed
    };
  }

  /** As the API takes it. */
  get filter() {
    const fields = [...new FormData(this.#form), ["kind", this.#kind]];
    return Object.fromEntries(fields.filter(([, value]) => value));
  }

  offerLabels(labels) {
    const { label } = this.#form.elements;
    const options = labels.map((name) => new Option(name, name, false, name === label.value));
    label.replaceChildren(new Option("Any label", ""), ...options);
  }

  show({ waiting, decided, oldest_wait_seconds: oldest, kinds, communities, labels }) {
    byId("waiting").textContent = figure(waiting);
    byId("decided").textContent = figure(decided);
    byId("oldest").textContent = oldest === null ? "–" : duration(oldest);
    for (const choice of this.#kindButtons) choice.lastChild.textContent = figure(kinds[choice.value]);
    const options = Object.entries(communities).map(([name, n]) => new Option(`${figure(n)} waiting`, name));
    byId("communities").replaceChildren(...options);
    const rows = Object.entries(labels).map(overturnedRow);
    byId("overturned").replaceChildren(...(rows.length ? rows : [element("span", "absent", "None is decided yet.")]));
  }
}

function overturnedRow([label, { decided, overturned }]) {
  const fill = toned(element("div", "fill"), label);
  fill.style.width = percent(overturned / decided);
  const share = `${Math.round((100 * overturned) / decided)}% of ${figure(decided)}`;
  return element("div", "score", element("span", "", label), element("div", "track", fill), element("span", "", share));
}
