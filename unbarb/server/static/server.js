// Calls to the server.

const KEY_ITEM = "unbarb-key";
const ANSWER_MILLISECONDS = 60_000;
const SILENCE_MILLISECONDS = 15_000;

/** The server answered with an error. Any other failure means that it did not answer. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const hasKey = () => sessionStorage.getItem(KEY_ITEM) !== null;

export function setKey(key) {
  sessionStorage.setItem(KEY_ITEM, key);
}

function authorization() {
  if (!hasKey()) return {};
  // A header holds bytes, and fetch refuses any character that is not one.
  const bytes = new TextEncoder().encode(sessionStorage.getItem(KEY_ITEM).replaceAll("\0", ""));
  return { Authorization: `Bearer ${Array.from(bytes, (b) => String.fromCharCode(b)).join("")}` };
}

async function send(path, options) {
  const headers = { "Content-Type": "application/json", ...authorization() };
  const response = await fetch(path, { headers, ...options });
  if (response.ok) return response;
  const { error } = await response.json();
  throw new Refusal(response.status, error.message);
}

/** The answer's JSON. With a `body`, it is a POST. */
export async function call(path, body) {
  const post = body && { method: "POST", body: JSON.stringify(body) };
  const response = await send(path, { ...post, signal: AbortSignal.timeout(ANSWER_MILLISECONDS) });
  return response.json();
}

/** The events of a stream, until it ends. EventSource could not send the key in a header. */
export async function* events(path, signal) {
  const silence = new AbortController();
  const watch = () => setTimeout(() => silence.abort(), SILENCE_MILLISECONDS);
  let timer = watch();
  try {
    const response = await send(path, { signal: AbortSignal.any([signal, silence.signal]) });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      clearTimeout(timer);
      timer = watch();
      const lines = (unfinished + chunk.value).split("\n\n");
      unfinished = lines.pop();
      for (const line of lines) {
        signal.throwIfAborted();
        yield JSON.parse(line.slice("data: ".length));
      }
    }
  } finally {
    clearTimeout(timer);
  }
}
