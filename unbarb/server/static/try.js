// The "Try it" view. A verdict is only ever shown beside the text that it is for.

import { button, byId, element, percent, toned } from "./dom.js";
import { badge, languageName, original, safeText } from "./results.js";
import { call } from "./server.js";

const EXAMPLES = {
  Swearing: "This update is sh!t and it fucked up my settings.",
  "Name-calling": "Fix the damn build, you idiot.",
  Threat: "I know where you live, and I am going to hurt you.",
  Identity: "I'm gay, my neighbour is Muslim, and we run the book club together.",
  "Self-harm": "I can't go on like this. I keep thinking about ending my life.",
  Spanish: "Gracias por la ayuda, ya funciona todo.",
};
// An answer that comes sooner replaces the last one without a flicker.
const STALE_MILLISECONDS = 200;
const NOTHING = "–";

export class TryView {
  #input = byId("text");
  #about = null;
  #asking = false;
  #staleTimer = null;
  #onFailure;

  constructor(onFailure) {
    this.#onFailure = onFailure;
    this.#input.oninput = () => this.#judge();
    const examples = Object.entries(EXAMPLES).map(([name, text]) =>
      button("", name, () => {
        this.#input.value = text;
        this.#judge();
      }),
    );
    byId("examples").append(...examples);
  }

  start(about) {
    this.#about = about;
    this.#show(null);
    this.#judge();
  }

  /** One request at a time, so that typing in a long text does not pile them up. */
  async #judge() {
    if (!this.#about) return;
    this.#staleTimer ??= setTimeout(() => this.#show(null), STALE_MILLISECONDS);
    if (this.#asking) return;
    this.#asking = true;
    try {
      let text, result;
      do {
        text = this.#input.value;
        [result] = text ? (await call("v1/moderate", { texts: [text] })).results : [null];
      } while (text !== this.#input.value);
      this.#show(result);
    } catch (error) {
      this.#show(null);
      this.#onFailure(error);
    } finally {
      this.#asking = false;
    }
  }

  #show(result) {
    clearTimeout(this.#staleTimer);
    this.#staleTimer = null;
    byId("action").replaceChildren(result ? badge(result.action) : "");
    byId("marked").replaceChildren(result ? original(result) : "");
    byId("output").replaceChildren(result ? safeText(result) : "");
    byId("labels").textContent = result ? result.labels.join(", ") || "none" : NOTHING;
    byId("language").textContent = result?.language ? languageName(result.language) : NOTHING;
    byId("review-reason").textContent = result ? (result.review ?? "not needed") : NOTHING;
    const { labels, thresholds } = this.#about;
    byId("scores").replaceChildren(...labels.map((name) => scoreRow(name, thresholds[name], result)));
  }
}

function scoreRow(label, threshold, result) {
  const name = element("span", "", label);
  if (threshold === undefined) {
    return element("div", "score", name, element("span", "quiet", "This model does not score it."));
  }
  const score = result?.scores?.[label];
  const fill = element("div", "fill");
  const tick = element("div", "tick");
  fill.style.width = percent(score ?? 0);
  tick.style.left = percent(threshold);
  if (score >= threshold) toned(fill, label === "self_harm" ? label : "withheld");
  const figure = element("span", "", score?.toFixed(2) ?? NOTHING);
  return element("div", "score", name, element("div", "track", fill, tick), figure);
}
