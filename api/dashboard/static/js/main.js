// Chooses the view for the address, and keeps it up to date.
//
// A view is a function that returns {title(), load(), draw()}. `load` is called at each poll.

import { Refused, Unreachable } from "./core/api.js";
import { doubtChoices, loadChoices } from "./core/choices.js";
import { ignoreSecondClick } from "./core/clicks.js";
import { render } from "./core/dom.js";
import { address } from "./core/router.js";
import { sessionKey } from "./core/session.js";
import { signals } from "./core/signals.js";
import { closeDialogs } from "./parts/dialog.js";
import { compareView } from "./views/compare/compare.js";
import { frame, missingView } from "./views/frame.js";
import { generateView } from "./views/generate.js";
import { homeView } from "./views/home/home.js";
import { launchView } from "./views/launch/launch.js";
import { namedSearchView } from "./views/named-search.js";
import { previewsView, previewView } from "./views/preview/preview.js";
import { searchView } from "./views/search/search.js";
import { signInByLink, signInView } from "./views/sign-in.js";
import { trialView } from "./views/trial.js";

const POLL_MS = 1500;
const ROUTES = [
  [/^\/$/, homeView],
  [/^\/new$/, launchView],
  [/^\/preview$/, previewsView],
  [/^\/preview\/([^/]+)$/, previewView],
  [/^\/compare$/, compareView],
  [/^\/generate$/, generateView],
  [/^\/searches\/([0-9a-f]{10})$/, searchView],
  [/^\/searches\/([0-9a-f]{10})\/trials\/(\d+)$/, trialView],
  [/^\/searches\/(.+?)(\/trials\/\d+)?$/, namedSearchView],
];

let shown = null;
let trouble = null;

function viewAt(path) {
  const [pattern, view] = ROUTES.find(([pattern]) => pattern.test(path)) ?? [];
  return view ? view(...path.match(pattern).slice(1)) : missingView("There is no such page.");
}

function draw() {
  if (!shown) return;
  document.title = `${shown.view.title()} · rewardtune`;
  render(document.getElementById("app"), frame(shown.place, shown.view.draw(), trouble));
}

async function update() {
  const place = sessionKey() ? address().path : "sign-in";
  const leftMissingPage = shown?.missingAt && shown.missingAt !== location.hash;
  if (place !== shown?.place || leftMissingPage) {
    const view = sessionKey() ? viewAt(place) : signInView();
    closeDialogs();
    shown = { place, view };
    trouble = null;
    draw();
    document.querySelector("main").focus({ preventScroll: true });
  }
  const current = shown;
  let failure = null;
  try {
    if (place !== "sign-in") await loadChoices();
    await current.view.load();
  } catch (error) {
    if (!(error instanceof Refused || error instanceof Unreachable)) throw error;
    failure = error;
    if (error.status !== 404) doubtChoices();
  }
  if (current !== shown) return;
  trouble = failure?.status === 404 ? null : failure;
  if (failure?.status === 401) return update();
  if (failure?.status === 404) {
    closeDialogs();
    shown = { place, view: missingView(failure.message), missingAt: location.hash };
  }
  draw();
}

// A view is empty until it has loaded, which is too late for the browser to restore its scroll.
history.scrollRestoration = "manual";
const scrollOf = new Map();

async function navigate() {
  await signInByLink();
  const from = shown?.place;
  const isReturn = history.state?.visited;
  history.replaceState({ visited: true }, "");
  if (from === address().path) {
    // Links and choices follow the address at once, however long the server takes.
    draw();
    return update();
  }
  scrollOf.set(from, scrollY);
  const loaded = update();
  scrollTo(0, 0);
  await loaded;
  if (isReturn && scrollOf.has(shown.place)) scrollTo(0, scrollOf.get(shown.place));
}

async function poll() {
  try {
    if (!document.hidden) await update();
  } finally {
    setTimeout(poll, POLL_MS);
  }
}

function followShortcut(event) {
  const isTyping = event.target.closest("input, select, textarea, dialog");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`)?.click();
}

signals.addEventListener("redraw", draw);
signals.addEventListener("refresh", update);
addEventListener("hashchange", navigate);
addEventListener("click", ignoreSecondClick, { capture: true });
addEventListener("keydown", followShortcut);
document.addEventListener("visibilitychange", () => (document.hidden ? doubtChoices() : update()));
navigate().finally(() => setTimeout(poll, POLL_MS));
