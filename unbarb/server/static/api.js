// The "API" view: the examples in openapi.json, each with this server's own answer.

import { button, byId, element } from "./dom.js";
import { call } from "./server.js";

const quoted = (word) => `'${word.replaceAll("'", `'\\''`)}'`;

export class ApiView {
  #starts = 0;

  /** Without `about`, the server has not let us in. The calls are shown all the same. */
  async start(about) {
    const start = ++this.#starts;
    const description = await call("openapi.json").catch(() => null);
    if (!description || start !== this.#starts) return;
    const needsKey = about?.needs_key ?? true;
    byId("needs-key").textContent = needsKey ? "needs a key" : "needs no key";
    const operations = Object.entries(description.paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]) => ({ path, method, ...operation })),
    );
    const cards = operations.flatMap(({ path, requestBody }) => {
      const examples = Object.values(requestBody?.content["application/json"]?.examples ?? {});
      return examples.map((example) => exampleCard(path.slice(1), example, needsKey, about));
    });
    byId("calls").replaceChildren(...cards);
    byId("operations").replaceChildren(...operations.flatMap(operationEntry));
  }
}

function operationEntry({ method, path, description }) {
  const name = element("code", "", `${method.toUpperCase()} ${path}`);
  return [element("dt", "", name), element("dd", "", description)];
}

function exampleCard(path, { summary, value }, needsKey, about) {
  const lines = [
    `curl ${quoted(new URL(`./${path}`, location.href).href)}`,
    ...(needsKey ? ['-H "Authorization: Bearer $KEY"'] : []),
    "-H 'Content-Type: application/json'",
    `-d ${quoted(JSON.stringify(value))}`,
  ];
  const command = element("pre", "command", lines.join(" \\\n  "));
  const answer = element("pre", "answer", about ? "…" : "The answer appears once the page is connected.");
  answer.tabIndex = 0;
  if (about?.sinks && value.posts) answer.textContent = "Not run here, since these posts would go to the server's sinks.";
  else if (about) showAnswer(answer, call(path, value));
  const title = element("h2", "", summary, copyButton(command));
  return element("div", "card", title, command, element("h3", "quiet", "The answer"), answer);
}

async function showAnswer(node, answer) {
  try {
    node.textContent = JSON.stringify(await answer, null, 2);
  } catch (error) {
    node.textContent = error.status ? error.message : "The server did not answer.";
  }
}

function copyButton(source) {
  const copy = button("", "Copy", async () => {
    try {
      await navigator.clipboard.writeText(source.textContent);
      copy.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(source); // plain HTTP has no clipboard
      copy.textContent = "Selected";
    }
  });
  copy.onblur = () => (copy.textContent = "Copy");
  return copy;
}
