// The parts of a result, as the views show them.

import { element, toned } from "./dom.js";

export const ACTIONS = ["passed", "rewritten", "withheld", "unsupported", "skipped", "error"];
export const REVIEWS = ["self_harm", "withheld", "doubtful", "unsupported"];

const LANGUAGE_NAMES = new Intl.DisplayNames("en", { type: "language" });

/** `text` with each [start, end) marked. Offsets count code points, which JavaScript's do not. */
function marked(text, spans, tone) {
  const characters = Array.from(text);
  const slice = (start, end) => characters.slice(start, end).join("");
  const nodes = new DocumentFragment();
  let position = 0;
  for (const [start, end] of spans) {
    if (end <= Math.max(start, position)) continue;
    const from = Math.max(start, position);
    nodes.append(slice(position, from), toned(element("mark", "", slice(from, end)), tone));
    position = end;
  }
  nodes.append(slice(position));
  return nodes;
}

export const original = (result) => marked(result.text ?? "", result.spans, "withheld");

export function safeText(result) {
  if (result.output === null) return element("span", "absent", `Not shown: ${result.reason}.`);
  let shift = 0;
  const spans = result.edits.map(({ start, end, replacement }) => {
    const from = start + shift;
    const length = Array.from(replacement).length;
    shift += length - (end - start);
    return [from, from + length];
  });
  return marked(result.output, spans, "passed");
}

export const badge = (action) => toned(element("span", "badge", action), action);

export function languageName(code) {
  if (code === "und") return "unknown (und)";
  try {
    return `${LANGUAGE_NAMES.of(code)} (${code})`;
  } catch {
    return code; // a result from Kafka can name anything
  }
}
