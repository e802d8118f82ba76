// Calls to the REST routes.

import { forgetKey, keepKey, sessionKey } from "./session.js";
import { plainly } from "./wording.js";

const ROOT = "/api/v1";
// A connection that hangs, as a dropped tunnel does, must not stop the polling for good.
const PATIENCE_MS = 60_000;

/** The server's refusal. */
export class Refused extends Error {
  constructor(status, detail) {
    super(plainly(detail));
    this.status = status;
  }
}

export class Unreachable extends Error {}

async function call(route, options = {}) {
  const { query, body, headers, method = "GET", as = "json", key = sessionKey() } = options;
  const search = query ? `?${new URLSearchParams(query)}` : "";
  const isUpload = body instanceof FormData;
  let response, content;
  try {
    response = await fetch(`.${route}${search}`, {
      method,
      headers: {
        ...headers,
        Authorization: `Bearer ${key}`,
        ...(!isUpload && { "Content-Type": "application/json" }),
      },
      body: isUpload ? body : body && JSON.stringify(body),
      // Reports and X-rays are medical data, and stay out of the browser's disk cache.
      cache: "no-store",
      // Signing out reloads the page, which must not cut this request off.
      keepalive: method === "DELETE",
      signal: as === "json" && !isUpload && !options.isSlow ? AbortSignal.timeout(PATIENCE_MS) : null,
    });
    content = await (response.ok ? response[as]() : response.text());
  } catch {
    throw new Unreachable("The server does not answer.");
  }
  if (response.ok) return { content, headers: response.headers };
  if (response.status === 401 && key === sessionKey()) forgetKey();
  const isOurs = response.headers.get("Content-Type") === "application/json";
  const detail = isOurs ? JSON.parse(content).detail : `The server answered ${response.status}.`;
  throw new Refused(response.status, detail);
}

/** Trades the token, or the code of the printed link, for a key. The browser keeps only that. */
export async function signIn(secret) {
  const { content } = await call(`${ROOT}/session`, { method: "POST", key: secret });
  const replaced = sessionKey();
  keepKey(content.key);
  if (replaced) revoke(replaced);
}

export function signOut() {
  revoke(sessionKey());
  forgetKey();
}

/** It waits for no answer: the browser drops its key even if the server is away. */
function revoke(key) {
  call(`${ROOT}/session`, { method: "DELETE", as: "text", key }).catch(() => {});
}

export const get = async (path, query) => (await call(ROOT + path, { query })).content;

// The keys of requests whose fate is unknown. Sent again with its key, one starts nothing twice.
const unanswered = new Map();

export async function post(path, body) {
  const request = JSON.stringify([path, body]);
  const key = unanswered.get(request) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unanswered.delete(request);
  try {
    const headers = { "Idempotency-Key": key };
    return (await call(ROOT + path, { method: "POST", body, headers })).content;
  } catch (error) {
    // A proxy's 502 or 504 is a lost reply too.
    if (error instanceof Unreachable || error.status >= 500) unanswered.set(request, key);
    throw error;
  }
}

export const remove = (path, query) => call(ROOT + path, { method: "DELETE", query });

/** For a route that answers only once its work is done. */
export const postAndWait = async (path, body) =>
  (await call(ROOT + path, { method: "POST", body, isSlow: true })).content;

export async function getPage(path, query) {
  const { content, headers } = await call(ROOT + path, { query });
  return { ...query, items: content, total: Number(headers.get("X-Total-Count")) };
}

export const getEvery = (path, query) => get(path, { ...query, limit: 1000 });

export const getSchemas = async () => (await call("/openapi.json")).content.components.schemas;

/** A link cannot carry the key, so files come as blobs. The caller revokes the URL. */
export async function getFileUrl(path, query) {
  const { content } = await call(path.startsWith(ROOT) ? path : ROOT + path, { query, as: "blob" });
  return URL.createObjectURL(content);
}
