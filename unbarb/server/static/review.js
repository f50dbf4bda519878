// The "Review" view: one post at a time, and one key for each thing to do with it.

import { byId, element } from "./dom.js";
import { ItemCard } from "./item.js";
import { QueuePanel } from "./queue.js";
import { call } from "./server.js";

// Each refresh also renews the claim on the open post, which lasts 90 seconds.
const REFRESH_MILLISECONDS = 10_000;
const MOST_SKIPPED = 5000;
const DONE = { release: "Released", withhold: "Withheld", edit: "Edited", undo: "Took back the decision on" };
const ABOUT_THE_POST = [400, 404, 409];

export class ReviewView {
  #card = new ItemCard((output) => this.#decide("edit", output));
  #panel = new QueuePanel(() => this.#startOver());
  #labels = [];
  #skipped = [];
  /** The items as this moderator's decisions left them, for undo. */
  #decided = [];
  #isBusy = false;
  #isCounting = false;
  #isInterrupted = false;
  /** Counts what the moderator has done, so that an answer that comes late is dropped. */
  #turn = 0;
  #timer = null;
  #onFailure;

  constructor(onFailure) {
    this.#onFailure = onFailure;
    byId("release").onclick = () => this.#decide("release");
    byId("withhold").onclick = () => this.#decide("withhold");
    byId("edit").onclick = () => this.#card.edit();
    byId("skip").onclick = () => this.#skip();
    byId("undo").onclick = () => this.#undo();
    byId("go-on").onclick = () => (this.#isInterrupted ? this.#act(() => this.#open()) : this.#startOver());
    addEventListener("keydown", (event) => this.#onKey(event));
  }

  start(about) {
    byId("no-queue").hidden = about.review;
    if (!about.review) return;
    this.#labels = about.labels;
    this.#panel.offerLabels(about.labels);
    this.#timer = setInterval(() => this.#refresh(), REFRESH_MILLISECONDS);
    this.#refresh();
  }

  stop() {
    clearInterval(this.#timer);
  }

  /** A key presses the button that names it, if that can be seen. */
  #onKey(event) {
    const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
    // A key that is held down must not decide one post after another.
    if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const buttons = [...byId("review").querySelectorAll("[data-key]")];
    const pressed = buttons.find((button) => button.dataset.key === event.key.toLowerCase());
    if (!pressed?.offsetParent) return;
    event.preventDefault();
    pressed.click();
  }

  #decide(decision, output) {
    if (this.#isBusy) return;
    const { item, corrections } = this.#card;
    this.#act(async () => {
      const decided = await this.#send(item, { decision, output, labels: corrections });
      if (decided) this.#decided.push(decided);
      if (decided && this.#panel.filter.decided) this.#skipped.push(item.number);
      await this.#open(decided ? null : item.number);
      scrollTo(0, 0);
    });
  }

  #undo() {
    if (this.#isBusy) return;
    this.#act(async () => {
      const undone = await this.#send(this.#decided.at(-1), { decision: "undo" });
      this.#decided.pop();
      this.#show(undone ?? this.#card.item);
    });
  }

  #skip() {
    if (this.#isBusy) return;
    this.#skipped.push(this.#card.item.number);
    scrollTo(0, 0);
    this.#act(() => this.#open());
  }

  #startOver() {
    this.#skipped = [];
    this.#act(() => this.#open());
  }

  /** The item as it then is, or null if the server refuses, as when another moderator was first. */
  async #send({ source, id, version }, ruling) {
    try {
      const item = await call("v1/review/decisions", { source, id, version, ...ruling });
      byId("last-action").textContent = `${DONE[ruling.decision]} ${source} ${id}.`;
      return item;
    } catch (error) {
      if (!ABOUT_THE_POST.includes(error.status)) throw error;
      byId("last-action").replaceChildren(element("strong", "problem", `Not done. ${error.message}`));
      return null;
    }
  }

  async #act(work) {
    this.#turn++;
    this.#isBusy = true;
    try {
      await work();
      this.#count();
    } catch (error) {
      this.#onFailure(error);
    } finally {
      this.#isBusy = false;
    }
  }

  /** Undefined if the moderator has moved on in the meantime. */
  async #claim(preferred, filter = this.#panel.filter) {
    const turn = this.#turn;
    const skipped = this.#skipped.slice(-MOST_SKIPPED);
    const { moderator, item } = await call("v1/review/next", { ...filter, skipped, preferred });
    byId("moderator").textContent = `as ${moderator}`;
    byId("desk").hidden = false;
    return turn === this.#turn ? item : undefined;
  }

  async #open(preferred) {
    const item = await this.#claim(preferred);
    // The same post again keeps the edit and the corrections that are under way.
    if (item === null || (item && item.version !== this.#card.item?.version)) this.#show(item);
  }

  /** A post that changes while it is open leaves, and no other slips under the moderator's key. */
  async #refresh() {
    if (this.#isBusy || document.hidden) return;
    const open = this.#card.item;
    try {
      if (open) {
        const item = await this.#claim(open.number, { decided: !open.waiting });
        if (item !== undefined && item?.version !== open.version) this.#show(null, true);
      } else if (!this.#isInterrupted) {
        await this.#open();
      }
      this.#count();
    } catch (error) {
      this.#onFailure(error);
    }
  }

  /** It takes a while in a long queue, so nothing waits for it. A count that is outdated repeats. */
  async #count() {
    if (this.#isCounting) return;
    this.#isCounting = true;
    try {
      for (let turn; turn !== this.#turn; ) {
        turn = this.#turn;
        this.#panel.show(await call("v1/review/summary"));
      }
    } catch (error) {
      this.#onFailure(error);
    } finally {
      this.#isCounting = false;
    }
  }

  #show(item, isInterrupted = false) {
    this.#isInterrupted = isInterrupted;
    this.#card.show(item, this.#labels);
    for (const id of ["release", "withhold", "edit", "skip"]) byId(id).disabled = !item;
    byId("undo").disabled = !this.#decided.length;
    byId("no-item").hidden = Boolean(item);
    const isFiltered = Object.keys(this.#panel.filter).length > 0;
    let why = isFiltered ? "No more posts match." : "No post is waiting for you.";
    if (isInterrupted) why = "That post has been edited or deleted, or another moderator has taken it.";
    byId("no-item-why").textContent = why;
    byId("go-on").hidden = !isInterrupted && !this.#skipped.length;
    const onward = isInterrupted ? "Go on " : "Go back to those you skipped ";
    byId("go-on").replaceChildren(onward, element("kbd", "", "N"));
  }
}
