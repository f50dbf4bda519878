// Posts only ever enter the page as text nodes.

export const byId = (id) => document.getElementById(id);

export const percent = (share) => `${(100 * share).toFixed(1)}%`;

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

export function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export function button(className, text, onclick) {
  return Object.assign(element("button", className, text), { type: "button", onclick });
}

/** Gives `node` the colour of an action, a label or a reason for review. */
export function toned(node, name) {
  node.dataset.tone = name;
  return node;
}

/** Shows `text` in the element, or hides the element if there is none. */
export function say(id, text) {
  const node = byId(id);
  node.hidden = !text;
  // A screen reader would announce the same words again.
  if (node.textContent !== (text ?? "")) node.textContent = text ?? "";
}
