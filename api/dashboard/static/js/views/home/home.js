// The first view: every search, and what searches are made from and run on.

import { get, getEvery } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, decimal, duration, moment, plural } from "../../core/format.js";
import { LivePage, Remote } from "../../core/remote.js";
import { compareLink, pageInAddress, searchLink } from "../../core/router.js";
import {
  describe,
  isActive,
  isUnderWay,
  progressText,
  titleOf,
  trialsDone,
} from "../../core/searches.js";
import { redraw } from "../../core/signals.js";
import { steeringButtons } from "../../parts/actions.js";
import { housekeepingButtons } from "../../parts/housekeeping.js";
import * as ui from "../../parts/widgets.js";
import { basesCard, datasetsCard } from "./assets.js";
import { filterBar, filterInAddress } from "./filter.js";
import { firstSteps } from "./first-steps.js";

const SEARCHES_PER_PAGE = 25;
const IDLE_ASSETS_MS = 6000;

/** The dialogs need every dataset, and the lists only the `shown` ones. */
async function fetchAssets() {
  const filter = filterInAddress();
  const both = (query) => Promise.all([getEvery("/datasets", query), getEvery("/bases", query)]);
  const [[datasets, bases], matching] = await Promise.all([both(), filter && both(filter)]);
  return {
    datasets,
    bases,
    shown: matching ? { datasets: matching[0], bases: matching[1] } : { datasets, bases },
    none: filter ? "None matches the filter." : "None yet.",
    isBusy: [...datasets, ...bases].some(isActive),
  };
}

export function homeView() {
  const searches = new LivePage("/searches", "id");
  const assets = new Remote();
  const resources = new Remote();
  const selected = new Set();

  const reloadAssets = () => assets.fetch(fetchAssets);

  const load = () =>
    Promise.all([
      searches.follow({ ...pageInAddress("page", SEARCHES_PER_PAGE), ...filterInAddress() }),
      resources.fetch(() => get("/resources")),
      // Datasets and bases have no revision, so they are fetched often only while one is at work.
      assets.value?.isBusy
        ? reloadAssets()
        : assets.sync(`${Math.floor(Date.now() / IDLE_ASSETS_MS)} ${location.hash}`, fetchAssets),
    ]);

  function draw() {
    if (!searches.value || !assets.value) return ui.loading();
    // The page's own, since it may be that of a filter which was cleared a moment ago.
    const { total, text, status } = searches.value;
    const hasSearches = Boolean(total || text || status);
    const filter = filterInAddress();
    const launch = h("a.button.primary", { href: "#/new" }, "New search");
    return [
      ui.heading([], "Searches", null, null, resources.value && machine(resources.value), launch),
      (filter || hasSearches || assets.value.datasets.length > 0) && filterBar(filter),
      hasSearches ? searchesCard(searches.value, selected) : firstSteps(assets.value),
      h(
        "div.halves",
        datasetsCard(assets.value, reloadAssets),
        basesCard(assets.value, reloadAssets),
      ),
    ];
  }

  return { title: () => "Searches", load, draw };
}

function machine({ cpus, cpus_in_use, gpus, gpus_in_use }) {
  const meter = (name, used, total) =>
    h(
      "span",
      ui.progressBar(`${name}s in use`, used, total),
      `${count(used)} of ${plural(total, name)} in use`,
    );
  return h(
    "div.machine",
    meter("CPU", cpus_in_use, cpus),
    gpus ? meter("GPU", gpus_in_use, gpus) : h("span", gpus === 0 ? "No GPU" : "Ray is starting"),
  );
}

function searchesCard(page, selected) {
  const head = h(
    "tr",
    ui.column(h("span.unseen", "Select")),
    ui.column("Search"),
    ui.column("Status"),
    ui.column("Best on validation"),
    ui.numberColumn("Trained"),
    ui.numberColumn("Reused"),
    ui.numberColumn("Time paid"),
    ui.column(h("span.unseen", "Actions")),
  );
  const rows = page.items.map((search) => row(search, selected));
  const compare = selected.size
    ? h("a.button", { href: compareLink([...selected]) }, `Compare ${selected.size} selected`)
    : h("span.hint", "Tick searches to compare them.");
  return h(
    "section.card.searches",
    { "aria-label": "Searches" },
    page.total > 0
      ? ui.table("searches", head, h("tbody", rows))
      : h("p.muted", "No search matches the filter."),
    h("footer", compare, ui.pager("page", page)),
  );
}

function row(search, selected) {
  const { id, plan, best, cost } = search;
  const tick = {
    type: "checkbox",
    "aria-label": `Select ${titleOf(search)}`,
    ".checked": selected.has(id),
    onchange() {
      if (!selected.delete(id)) selected.add(id);
      redraw();
    },
  };
  return h(
    "tr",
    { key: id },
    h("td.tick", h("input", tick)),
    h(
      "th.wraps",
      { scope: "row" },
      h("div.title", h("a.strong", { href: searchLink(id) }, titleOf(search)), ui.planTags(plan)),
      h("p.hint", `${describe(plan)} · ${moment(search.created_at)}`),
    ),
    h("td", ui.status(search.status), progress(search)),
    h(
      "td.wraps",
      h(
        "div.title",
        h("span.strong", decimal(best?.score)),
        plan.objective && ui.tag("own objective"),
        best && ui.collapseTags(best),
        search.closest && ui.noneWithinLimitsTag(),
        search.front.length > 0 && ui.tag(`front of ${count(search.front.length)}`),
        search.verdict && ui.tag(search.verdict.outcome, null, search.verdict.text),
      ),
      best && h("p.hint", ui.combination(best)),
    ),
    h(
      "td.number",
      { "data-name": "Trained" },
      count(cost.trained),
      cost.blended > 0 && h("p.hint", plural(cost.blended, "blend")),
      cost.imported > 0 && h("p.hint", `${count(cost.imported)} imported`),
    ),
    h("td.number", { "data-name": "Reused" }, count(cost.reused)),
    h("td.number", { "data-name": "Time paid" }, duration(cost.seconds)),
    h(
      "td.number",
      h("div.actions.small", steeringButtons(search)),
      h(
        "div.actions.small.housekeeping",
        housekeepingButtons("search", search, { afterDeleting: () => selected.delete(id) }),
      ),
    ),
  );
}

function progress(search) {
  const done = trialsDone(search);
  const failed = search.cost.failed > 0 && h("span.bad", `, ${count(search.cost.failed)} failed`);
  return [
    isUnderWay(search) && ui.progressBar("Trials done", done, search.most_trials),
    h(
      "p.hint",
      search.status === "finished" ? plural(done, "trial") : progressText(search),
      failed,
    ),
  ];
}
