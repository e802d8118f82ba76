// The table of a search's trials. The server sorts and pages it.

import { rewardNamed } from "../../core/choices.js";
import { h } from "../../core/dom.js";
import { brief, count, decimal, duration, metricName } from "../../core/format.js";
import { address, linkWith, pageInAddress, trialLink } from "../../core/router.js";
import { goalMetrics, metricsOf, scoreName } from "../../core/searches.js";
import { evaluationCells, evaluationColumns, reportedNames } from "../../parts/evaluations.js";
import * as ui from "../../parts/widgets.js";

const TRIALS_PER_PAGE = 100;
const MOST_FULL_NAMES = 3;
const STAGE_TAGS = {
  experts: "expert",
  finalists: "finalist",
  confirmation: "fresh seed",
  baseline: "baseline",
};

/** Imported runs have the first numbers, and would fill the first pages. */
const usualSort = (search) => (search.cost.imported > 0 ? "-number" : "number");

/** Another tuner's values may have seventeen digits. */
export const valueText = (trial) => (value) =>
  trial.stage === "history" && typeof value === "number" ? brief(value) : String(value);

export function trialQuery(search) {
  const sort = address().query.get("sort") ?? usualSort(search);
  return { ...pageInAddress("page", TRIALS_PER_PAGE), ...(sort !== "number" && { sort }) };
}

export function trialsCard(search, page) {
  const { plan } = search;
  // A single training is confirmed against rewards that it does not weigh.
  const weighed = [plan.space, ...page.items.map((trial) => trial.weights)];
  const names = [...new Set(weighed.flatMap(Object.keys))];
  const params = [
    ...new Set([plan.params, ...page.items.map((trial) => trial.params)].flatMap(Object.keys)),
  ];
  const sortable = (name, key, props) =>
    sortableColumn(page.sort ?? "number", usualSort(search), name, key, props);
  const measures = plan.training ? [...evaluationColumns(plan)] : [];
  const ofTrials = page.items.flatMap((trial) => reportedNames(trial.reported));
  const others = [...new Set([...goalMetrics(plan), ...ofTrials])].filter(
    (name) => name !== "score" && !measures.some(([key]) => key === name),
  );
  // Beside the metrics' columns, full names would push each trial's marks out of sight.
  const weightName = (name) => (plan.training ? shortName(name, names.length) : metricName(name));
  const head = [
    h(
      "tr.groups",
      h("td"),
      ui.column(plan.blend ? "Combination" : "Weights", { colspan: names.length }),
      params.length > 0 && ui.column("Other settings", { colspan: params.length }),
      ui.column(plan.subject.recorded ? "Recorded" : "Validation", {
        colspan: measures.length + others.length + 1,
      }),
      h("td", { colspan: 2 }),
    ),
    h(
      "tr",
      sortable("Trial", "number", { class: null }),
      names.map((name) => sortable(weightName(name), `weights.${name}`, { class: "weight" })),
      params.map((name) => sortable(name, `params.${name}`, { class: "param" })),
      sortable(scoreName(plan), "score"),
      measures.map(([key, { name, title }]) => sortable(name, `validation.${key}`, { title })),
      others.map((name) => sortable(metricName(name), `validation.${name}`)),
      sortable("Time", "seconds"),
      sortable("Source", "source", { class: null }),
    ),
  ];
  const row = (trial) =>
    h(
      "tr",
      { key: trial.number, class: trial.number === search.best?.trial && "chosen" },
      h("th", { scope: "row" }, h("a", { href: trialLink(search.id, trial.number) }, trial.number)),
      names.map((name) => h("td.weight", valueText(trial)(trial.weights[name] ?? 0))),
      params.map((name) => h("td.param", valueText(trial)(trial.params[name] ?? decimal(null)))),
      h("td.number.strong", { class: trial.collapsed && "bad" }, decimal(trial.score)),
      plan.training && evaluationCells(plan, trial.validation ?? trial.reported),
      others.map((name) => h("td.number", decimal(metricsOf(trial)[name], 3))),
      h("td.number", duration(trial.seconds || null)),
      h("td", h("div.tags", trialTags(search, trial))),
    );
  return ui.card(
    "Trials",
    {
      class: "trials",
      hint: `${count(page.total)} in all. Each heading sorts.`,
      tools: ui.pager("page", page),
    },
    // The key makes each page a new table, which starts at its top.
    h("div", { key: page.offset }, ui.table("trials", head, h("tbody", page.items.map(row)))),
  );
}

/** For a rival or a baseline whose weights mean something else than the search's own. */
export const rawTag = ({ plan }, params) =>
  params.scale_advantages === false &&
  !Object.hasOwn(plan.params, "scale_advantages") &&
  ui.tag("raw", null, "Its weights apply to unscaled rewards.");

export const trialTags = (search, trial) => [
  trial.status !== "finished" && ui.status(trial.status),
  { blends: ui.blendTag(), history: ui.importedTag() }[trial.stage] ??
    (trial.source && h("span.muted", trial.source)),
  STAGE_TAGS[trial.stage] && ui.tag(STAGE_TAGS[trial.stage], null, `Seed ${trial.seed}`),
  rawTag(search, trial.params),
  trial.collapsed && ui.collapsedTag(),
  ui.unmetTag(trial.unmet),
  trial.number === search.best?.trial && ui.tag("best", "accent"),
  search.front.some(({ number }) => number === trial.number) && ui.tag("front", "accent"),
];

export function shortName(key, among) {
  const name = metricName(key);
  if (among <= MOST_FULL_NAMES || !rewardNamed(key)?.default) return name;
  return h("abbr", { title: name }, name[0] + (name.match(/\d/) ?? ""));
}

function sortableColumn(present, usual, name, key, props) {
  const direction = { [key]: "ascending", [`-${key}`]: "descending" }[present];
  const isDownwards = direction ? direction === "ascending" : key !== "number";
  const sort = isDownwards ? `-${key}` : key;
  const href = linkWith({ sort: sort === usual ? null : sort, page: null });
  const onclick = ({ target }) => target.closest(".scroller").scrollTo({ top: 0 });
  return ui.numberColumn(h("a.sort", { href, onclick }, name), {
    "aria-sort": direction,
    ...props,
  });
}
