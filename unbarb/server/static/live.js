// The "Live" view. The server does the filtering, since it keeps far more than the page shows.

import { drawCharts } from "./charts.js";
import { button, byId, percent, say, toned } from "./dom.js";
import { ACTIONS, REVIEWS } from "./results.js";
import { Rows } from "./rows.js";
import { events } from "./server.js";

const TYPING_MILLISECONDS = 250;

export class LiveView {
  #rows = new Rows(byId("results"));
  #chosen = new URLSearchParams();
  #labels = [];
  #stream = null;
  #onFailure;

  constructor(onFailure) {
    this.#onFailure = onFailure;
    let typing;
    byId("search").oninput = () => {
      clearTimeout(typing);
      typing = setTimeout(() => this.#refilter(), TYPING_MILLISECONDS);
    };
    byId("pause").onclick = () => {
      this.#rows.paused = !this.#rows.paused;
      byId("pause").textContent = this.#rows.paused ? "Resume" : "Pause";
    };
  }

  start({ live, labels }) {
    byId("no-feed").hidden = live;
    byId("feed").hidden = !live;
    byId("status").textContent = "connecting";
    this.#labels = labels;
    for (const label of this.#chosen.getAll("label")) {
      if (!labels.includes(label)) this.#chosen.delete("label", label);
    }
    this.#addFilters("action", ACTIONS);
    this.#addFilters("label", labels);
    this.#addFilters("review", REVIEWS);
    if (live) this.#follow();
  }

  /** The rows go too: without a stream, the page would not hear of their deletion. */
  stop() {
    this.#stream?.abort();
    this.#stream = null;
    this.#rows.clear();
    byId("status").textContent = "offline";
    say("feed-problem", null);
    say("no-results", null);
  }

  #addFilters(group, names) {
    const filters = names.map((name) => {
      const filter = button("filter", name, () => {
        const wasChosen = this.#chosen.has(group, name);
        if (wasChosen) this.#chosen.delete(group, name);
        else this.#chosen.append(group, name);
        filter.ariaPressed = String(!wasChosen);
        this.#refilter();
      });
      filter.ariaPressed = String(this.#chosen.has(group, name));
      Object.assign(filter, { name: group, value: name });
      return toned(filter, name);
    });
    byId(`${group}-filters`).replaceChildren(...filters);
  }

  #refilter() {
    if (this.#stream) this.#follow();
  }

  async #follow() {
    this.#stream?.abort();
    this.#stream = new AbortController();
    const { signal } = this.#stream;
    const query = new URLSearchParams(this.#chosen);
    const search = byId("search").value.trim();
    if (search) query.set("search", search);
    try {
      for await (const event of events(`v1/stream?${query}`, signal)) {
        this.#show(event, query.size > 0);
      }
      throw new Error("the server ended the stream");
    } catch (error) {
      if (signal.aborted) return;
      this.stop();
      this.#onFailure(error);
    }
  }

  #show(event, isFiltered) {
    showFigures(event);
    drawCharts(event.chart, this.#labels);
    this.#rows.update(event);
    say("feed-problem", event.problem && `The feed stopped: ${event.problem}`);
    const nothing = isFiltered ? "None of the recent posts match." : "No posts to show.";
    say("no-results", this.#rows.isEmpty ? nothing : null);
  }
}

function showFigures({ status, rate, totals }) {
  const shareOf = (kind) => percent((totals[kind] ?? 0) / (totals.posts || 1));
  byId("status").textContent = status;
  byId("rate").textContent = rate.toLocaleString([], { maximumFractionDigits: rate < 10 ? 1 : 0 });
  byId("total").textContent = (totals.posts ?? 0).toLocaleString();
  byId("rewritten-share").textContent = shareOf("action:rewritten");
  byId("withheld-share").textContent = shareOf("action:withheld");
  for (const filter of document.querySelectorAll(".filter")) {
    filter.textContent = `${filter.value} ${shareOf(`${filter.name}:${filter.value}`)}`;
  }
}
