// Posts only ever enter the page as text nodes.

const ACTIONS = ["passed", "rewritten", "withheld", "unsupported", "skipped", "error"];
const CHART = { seconds: 60, width: 600, height: 130 };
const EXAMPLES = {
  Swearing: "This update is sh!t and it fucked up my settings.",
  "Name-calling": "Fix the damn build, you idiot.",
  Threat: "I know where you live, and I am going to hurt you.",
  Identity: "I'm gay, my neighbour is Muslim, and we run the book club together.",
};

const byId = (id) => document.getElementById(id);
const percent = (share) => `${(100 * share).toFixed(1)}%`;

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  return node;
}

function report(problem) {
  byId("problem").hidden = !problem;
  byId("problem").textContent = problem ?? "";
}

async function call(path, body) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${sessionStorage.key ?? ""}` };
  const response = await fetch(path, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) });
  byId("key").hidden = response.status !== 401;
  if (!response.ok) throw new Error((await response.json()).error.message);
  report(null);
  return response;
}

/** `text` with each [start, end) marked. Offsets count code points, which JavaScript's do not. */
function marked(text, spans, tone) {
  const characters = Array.from(text);
  const slice = (start, end) => characters.slice(start, end).join("");
  let position = 0;
  const nodes = spans.flatMap(([start, end]) => {
    const before = slice(position, start);
    position = end;
    return start < end ? [before, element("mark", tone, slice(start, end))] : [before];
  });
  return [...nodes, slice(position)];
}

function safeText(result) {
  if (result.output === null) return [element("span", "absent", `Not shown: ${result.reason}.`)];
  let shift = 0;
  const spans = result.edits.map(({ start, end, replacement }) => {
    const from = start + shift;
    const length = Array.from(replacement).length;
    shift += length - (end - start);
    return [from, from + length];
  });
  return marked(result.output, spans, "passed");
}

// ---- Try it

function showScores({ scores, labels }, thresholds) {
  const rows = Object.entries(thresholds).map(([label, threshold]) => {
    const score = scores?.[label];
    const fill = element("div", labels?.includes(label) ? "fill withheld" : "fill");
    const tick = element("div", "tick");
    fill.style.width = percent(score ?? 0);
    tick.style.left = percent(threshold);
    const track = element("div", "track", fill, tick);
    return element("div", "score", element("span", "", label), track, element("span", "", score?.toFixed(2) ?? "–"));
  });
  byId("scores").replaceChildren(...rows);
}

function startTrying({ thresholds }) {
  const input = byId("text");
  let latest = 0;
  async function judge() {
    const mine = ++latest;
    const [result] = (await (await call("v1/moderate", { texts: [input.value] })).json()).results;
    if (mine !== latest) return;
    byId("marked").replaceChildren(...marked(result.text ?? "", result.spans, "withheld"));
    byId("output").replaceChildren(...(input.value ? safeText(result) : []));
    byId("action").replaceChildren(input.value && element("span", `badge ${result.action}`, result.action));
    showScores(result, thresholds);
  }
  input.oninput = () => judge().catch((error) => report(error.message));
  const buttons = Object.entries(EXAMPLES).map(([name, text]) => {
    const onclick = () => ((input.value = text), input.oninput());
    return Object.assign(element("button", "", name), { onclick });
  });
  byId("examples").replaceChildren(...buttons);
  input.oninput();
}

// ---- Live

const rows = new Map();

function addFilters(id, names) {
  const buttons = names.map((name) => {
    const button = element("button", `filter ${name}`, name);
    button.value = name;
    button.ariaPressed = "false";
    button.onclick = () => (toggle(button), applyFilters());
    return button;
  });
  byId(id).replaceChildren(...buttons);
}

const isPressed = (button) => button.ariaPressed === "true";
const toggle = (button) => (button.ariaPressed = String(!isPressed(button)));

function applyFilters() {
  const chosen = (id) => [...byId(id).children].filter(isPressed).map((button) => button.value);
  const [actions, labels] = [chosen("action-filters"), chosen("label-filters")];
  const words = byId("search").value.toLowerCase();
  for (const { node, result } of rows.values()) {
    const said = [result.output, result.source, result.community].join(" ").toLowerCase();
    node.hidden = !(
      (!actions.length || actions.includes(result.action)) &&
      (!labels.length || labels.some((label) => result.labels.includes(label))) &&
      said.includes(words)
    );
  }
}

function resultRow(result) {
  const about = [result.community ?? result.source, ...result.labels].join(" · ");
  const body = element("div", "", element("p", "post", ...safeText(result)), element("div", "quiet", about));
  if (result.text && result.text !== result.output) {
    const original = element("p", "post", ...marked(result.text, result.spans, "withheld"));
    body.append(element("details", "", element("summary", "", "Show the original"), original));
  }
  return element("li", "", element("span", `badge ${result.action}`, result.action), body);
}

function showResults({ results, kept }) {
  results.forEach((result) => rows.set(result.number, { result, node: resultRow(result) }));
  if (isPressed(byId("pause"))) {
    [...rows].forEach(([number, { node }]) => node.isConnected || kept.includes(number) || rows.delete(number));
    return;
  }
  for (const [number, { node }] of rows) {
    if (!kept.includes(number)) (node.remove(), rows.delete(number));
    else if (!node.isConnected) byId("results").prepend(node);
  }
  applyFilters();
}

function showCharts({ seconds, now, totals, status }, labels) {
  const history = Array.from({ length: CHART.seconds }, (_, i) => seconds[now - CHART.seconds + i] ?? {});
  const sum = (counts, name) => counts.reduce((total, second) => total + (second[name] ?? 0), 0);
  const step = CHART.width / CHART.seconds;

  const busiest = Math.max(1, ...history.map((second) => second.posts ?? 0));
  const bars = history.flatMap((second, i) => {
    let y = CHART.height;
    return ACTIONS.filter((action) => second[action]).map((action) => {
      const height = (second[action] / busiest) * CHART.height;
      return shape("rect", { class: action, x: i * step, y: (y -= height), width: step - 2, height });
    });
  });
  byId("action-chart").replaceChildren(...bars);
  byId("action-scale").textContent = `The last minute. The top is ${busiest.toLocaleString()} a second.`;

  const recent = (i) => history.slice(Math.max(0, i - 4), i + 1);
  const active = [...history.keys()].filter((i) => sum(recent(i), "posts"));
  const shares = labels.map((label) => active.map((i) => sum(recent(i), label) / sum(recent(i), "posts")));
  const top = Math.max(0.01, ...shares.flat());
  const lines = shares.map((line, n) => {
    const points = line.map((share, j) => `${(active[j] + 0.5) * step},${CHART.height * (0.99 - (0.97 * share) / top)}`);
    return shape("polyline", { class: labels[n], points: points.join(" ") });
  });
  byId("label-chart").replaceChildren(...lines);
  byId("label-scale").textContent = `Averaged over 5 seconds. The top is ${percent(top)}.`;

  const shareOf = (name) => percent((totals[name] ?? 0) / (totals.posts || 1));
  document.querySelectorAll(".filter").forEach((button) => (button.textContent = `${button.value} ${shareOf(button.value)}`));
  const figures = {
    Stream: status,
    "Posts a second": Math.round(sum(history.slice(-5), "posts") / 5).toLocaleString(),
    Posts: (totals.posts ?? 0).toLocaleString(),
    Rewritten: shareOf("rewritten"),
    Withheld: shareOf("withheld"),
  };
  const card = ([name, value]) => element("div", "card", element("dt", "", name), element("dd", "", value));
  byId("figures").replaceChildren(...Object.entries(figures).map(card));
}

// Not EventSource, which cannot send the key in a header.
async function followStream(labels) {
  try {
    const reader = (await call("v1/stream")).body.pipeThrough(new TextDecoderStream()).getReader();
    rows.clear();
    byId("results").replaceChildren();
    for (let pending = "", chunk; !(chunk = await reader.read()).done; ) {
      const events = (pending + chunk.value).split("\n\n");
      pending = events.pop();
      for (const event of events.map((line) => JSON.parse(line.slice("data: ".length)))) {
        showCharts(event, labels);
        showResults(event);
      }
    }
  } catch {
    report("The stream broke off. Trying again…");
  }
  setTimeout(followStream, 2000, labels);
}

function startFollowing({ live, thresholds }) {
  byId("no-feed").hidden = live;
  byId("feed").hidden = !live;
  addFilters("action-filters", ACTIONS);
  addFilters("label-filters", Object.keys(thresholds));
  byId("search").oninput = applyFilters;
  byId("pause").onclick = () => toggle(byId("pause"));
  if (live) followStream(Object.keys(thresholds));
}

// ---- API

async function showOperations() {
  const { paths, components } = await (await fetch("openapi.json")).json();
  const schema = (name) => element("details", "", element("summary", "", name), element("pre", "", JSON.stringify(components.schemas[name], null, 2)));
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { description }]) =>
      element("p", "", element("code", "", `${method.toUpperCase()} ${path}`), element("br", ""), description),
    ),
  );
  byId("operations").replaceChildren(...operations, element("h2", "", "Schemas"), ...["Texts", "Results", "Result", "Edit"].map(schema));
}

function showView() {
  const wanted = location.hash || (location.pathname.endsWith("/docs") ? "#api" : "#try");
  for (const link of document.querySelectorAll("nav a")) {
    document.querySelector(link.hash).hidden = link.hash !== wanted;
    link.ariaCurrent = link.hash === wanted ? "page" : null;
  }
}

async function start() {
  const about = await (await call("v1/about")).json();
  byId("model").textContent = about.model;
  startTrying(about);
  startFollowing(about);
}

byId("key").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.key = byId("key-value").value;
  start().catch((error) => report(error.message));
};
addEventListener("hashchange", () => (showView(), scrollTo(0, 0)));
showView();
showOperations();
start().catch((error) => byId("key").hidden && report(error.message));
