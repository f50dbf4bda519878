// The Review view's card for one post. Its words enter the page only once they are asked for.

import { button, byId, element, toned } from "./dom.js";
import { badge, languageName, original, safeText } from "./results.js";
import { call } from "./server.js";

const WHY = {
  self_harm: "The author may be at risk",
  threat: "It may be a threat",
  withheld: "No safe form of it was found",
  appeal: "The author has appealed",
  report: "A reader has reported it",
  unsupported: "The model cannot judge its language",
  doubtful: "A score is near its threshold",
};
const STATES = { passed: "shown as written", rewritten: "shown rewritten" };
const EVENTS = {
  release: "released it",
  withhold: "withheld it",
  edit: "edited it",
  undo: "undid that",
  appeal: "The author appealed",
  report: "A reader reported it",
};
const UNITS = [["d", 86400], ["h", 3600], ["min", 60]];
/** A word is marked if it has this much of the weight of the heaviest one. */
const TELLING = 1 / 3;

export function duration(seconds) {
  const [unit, length] = UNITS.find(([, length]) => seconds >= length) ?? ["s", 1];
  return `${Math.max(0, Math.floor(seconds / length))} ${unit}`;
}

const ago = (time) => `${duration((Date.now() - Date.parse(time)) / 1000)} ago`;
const heading = (text) => element("h3", "quiet", text);
const post = (style, content) => Object.assign(element("p", `post ${style}`, content), { dir: "auto" });

function keyedButton(text, key, onClick) {
  const made = button("", `${text} `, onClick);
  made.append(element("kbd", "", key));
  made.dataset.key = key.toLowerCase();
  return made;
}

export class ItemCard {
  item = null;
  #isCorrected = false;
  #onEdit;

  /** `onEdit` is given the words that the moderator wants shown. */
  constructor(onEdit) {
    this.#onEdit = onEdit;
    byId("cover").onclick = () => this.#uncover();
    byId("always-show").onchange = ({ target }) => target.checked && this.item && this.#uncover();
    byId("cancel-edit").onclick = () => this.#closeEditor();
    byId("editor").onsubmit = (event) => {
      event.preventDefault();
      onEdit(byId("edited").value);
    };
    byId("editor").onkeydown = ({ key, ctrlKey, metaKey }) => {
      if (key === "Escape") this.#closeEditor();
      if (key === "Enter" && (ctrlKey || metaKey)) byId("editor").requestSubmit();
    };
  }

  /** All the labels that apply, or null if the moderator has left them alone. */
  get corrections() {
    const pressed = byId("item-labels").querySelectorAll("[aria-pressed=true]");
    return this.#isCorrected ? Array.from(pressed, (label) => label.value) : null;
  }

  show(item, knownLabels) {
    this.item = item;
    this.#isCorrected = false;
    this.#closeEditor();
    byId("item").hidden = !item;
    byId("cover").hidden = false;
    byId("item-words").replaceChildren();
    if (!item) return;
    const state = STATES[item.action] ?? "not shown";
    const isAppealed = item.kind !== "appeal" && item.history.some(({ event }) => event === "appeal");
    const facts = [
      item.community,
      `${item.source} ${item.id}`,
      item.author && `by ${item.author}`,
      item.language && languageName(item.language),
      item.reason && `reason: ${item.reason}`,
      item.decision && `decided: ${item.decision}`,
    ];
    byId("item-kind").replaceChildren(badge(item.kind), " ", isAppealed ? badge("appeal") : "");
    byId("item-wait").textContent = `queued ${ago(item.queued_at)}`;
    byId("item-why").textContent = `${WHY[item.kind]}. It is ${state}.`;
    byId("item-facts").textContent = facts.filter(Boolean).join(" · ");
    const labels = new Set([...knownLabels, ...item.labels]);
    const offered = [...labels].filter((label) => label in (item.scores ?? { [label]: null }));
    byId("item-labels").replaceChildren(...offered.map((label, n) => this.#labelButton(label, n + 1)));
    if (byId("always-show").checked) this.#uncover();
  }

  edit() {
    this.#uncover();
    if (byId("editor").hidden) byId("edited").value = this.item.output ?? this.item.text;
    byId("editor").hidden = false;
    byId("edited").focus();
  }

  #closeEditor() {
    byId("edited").blur();
    byId("edited").value = "";
    byId("editor").hidden = true;
  }

  #uncover() {
    const { item } = this;
    const written = post("large written", original(item));
    const parts = [heading("As written"), written];
    if (item.scores && !item.spans.length) parts.push(markingButton(item, written));
    if (item.action === "rewritten") {
      const accept = keyedButton("Keep the rewrite", "K", () => this.#onEdit(item.output));
      accept.id = "accept";
      parts.push(heading("The rewrite"), post("large rewrite", safeText(item)), accept);
    }
    if (item.history.length) parts.push(heading("History"), ...item.history.map(historyLine));
    byId("item-words").replaceChildren(...parts);
    byId("cover").hidden = true;
  }

  #labelButton(label, position) {
    const toggle = button("", label, () => {
      toggle.ariaPressed = String(toggle.ariaPressed !== "true");
      this.#isCorrected = true;
    });
    toggle.value = label;
    toggle.ariaPressed = String(this.item.labels.includes(label));
    toggle.append(element("small", "", this.item.scores?.[label]?.toFixed(2) ?? ""));
    if (position <= 9) {
      toggle.dataset.key = position;
      toggle.prepend(element("kbd", "", position), " ");
    }
    return toned(toggle, label);
  }
}

/** For a post in which no rule found a word. It is slow, so the moderator asks for it. */
function markingButton(item, written) {
  const [label] = Object.keys(item.scores).sort((a, b) => item.scores[b] - item.scores[a]);
  const mark = keyedButton("Mark the words that the model weighs most", "M", async () => {
    mark.disabled = true;
    try {
      const { results } = await call("v1/moderate", { texts: [item.text], explain: true });
      const words = (results[0].explanation?.words ?? []).filter(({ shares }) => shares[label] > 0);
      const least = TELLING * Math.max(...words.map(({ shares }) => shares[label]));
      const spans = words.filter(({ shares }) => shares[label] >= least).map(({ start, end }) => [start, end]);
      written.replaceChildren(original({ text: item.text, spans }));
      written.querySelector("mark")?.scrollIntoView({ block: "nearest" });
      mark.replaceWith(element("p", "quiet", spans.length ? `These weigh most for ${label}.` : "No word stands out."));
    } catch {
      mark.disabled = false;
      mark.firstChild.textContent = "The server could not mark the words. Try again ";
    }
  });
  return mark;
}

function historyLine({ event, moderator, at, note }) {
  const what = [moderator, EVENTS[event], ago(at)].filter(Boolean).join(" ");
  return post("event", note ? `${what}: ${note}` : `${what}.`);
}
