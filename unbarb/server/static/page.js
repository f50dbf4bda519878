// Connects to the server, and runs the view that the address names.

import { ApiView } from "./api.js";
import { byId, say } from "./dom.js";
import { LiveView } from "./live.js";
import { ReviewView } from "./review.js";
import { Refusal, call, hasKey, setKey } from "./server.js";
import { TryView } from "./try.js";

const RETRY_MILLISECONDS = 2000;

const views = {
  try: new TryView(onFailure),
  live: new LiveView(onFailure),
  review: new ReviewView(onFailure),
  api: new ApiView(),
};
let about = null;
let attempts = 0;
let retryTimer = null;

function currentView() {
  const named = location.hash.slice(1).toLowerCase();
  if (Object.hasOwn(views, named)) return named;
  return location.pathname.endsWith("/docs") ? "api" : "try";
}

function showView() {
  const current = currentView();
  for (const link of document.querySelectorAll("nav a")) {
    const name = link.hash.slice(1);
    byId(name).hidden = name !== current;
    link.ariaCurrent = name === current ? "page" : null;
  }
  views.live.stop(); // a browser has only six connections to a host, for all its tabs
  views.review.stop();
  if (about || current === "api") views[current].start(about);
}

/** Every failure ends here again, since a server that comes back may run another model. */
async function connect() {
  clearTimeout(retryTimer);
  const attempt = ++attempts;
  try {
    const answer = await call("v1/about");
    if (attempt !== attempts) return;
    about = answer;
  } catch (error) {
    if (attempt === attempts) onFailure(error);
    return;
  }
  byId("key").hidden = true;
  byId("model").textContent = about.model;
  say("problem", null);
  showView();
}

function onFailure(error) {
  clearTimeout(retryTimer);
  if (error.status === 401 || error.status === 403) {
    const wrongKey = hasKey() ? "Wrong key. Check it, and try again." : null;
    say("problem", error.status === 403 ? error.message : wrongKey);
    byId("key").hidden = false;
    return;
  }
  const problem = error instanceof Refusal ? error.message : "The server does not answer.";
  say("problem", `${problem} The page keeps trying.`);
  retryTimer = setTimeout(connect, RETRY_MILLISECONDS);
}

byId("key").onsubmit = (event) => {
  event.preventDefault();
  setKey(byId("key-value").value.trim());
  connect();
};
addEventListener("hashchange", () => {
  showView();
  scrollTo(0, 0);
});
showView();
connect();
