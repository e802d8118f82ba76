// The comparison's figures: a column per search.

import { h } from "../../core/dom.js";
import { count, decimal, duration, metricName } from "../../core/format.js";
import { searchLink } from "../../core/router.js";
import { describe, titleOf } from "../../core/searches.js";
import * as ui from "../../parts/widgets.js";
import { letterOf } from "./charts.js";

const RESULT = [
  [
    "Best on validation",
    ({ score, collapsed, plan }) => [
      plan.objective && ui.tag("own objective"),
      collapsed && ui.collapsedTag(),
      h("b", decimal(score)),
    ],
  ],
  ["Its Score on test", (search) => decimal(search.test_score)],
  ["Gap to the grid's best", ({ grid, gap_to_grid }) => (grid.projected ? "grid not run" : decimal(gap_to_grid))],
];
const TRIALS = [
  ["Trainings if alone", (search) => h("b", count(search.trainings_alone))],
  ["Trained", (search) => count(search.trained)],
  ["Reused from the memo", (search) => count(search.reused)],
  ["Blends", (search) => count(search.blended)],
  ["Whole grid, distinct trials", (search) => count(search.grid.trials)],
];
const TIME = [
  ["Runner time if alone", (search) => h("b", duration(search.seconds_alone))],
  ["Paid", (search) => duration(search.seconds_paid)],
  ["Saved by the memo", (search) => duration(search.seconds_saved)],
  ["Whole grid", ({ grid }) => [grid.projected && ui.tag("projected", "warn"), duration(grid.seconds)]],
];

export function sideBySideCard(searches) {
  const names = new Set(searches.flatMap(({ weights }) => Object.keys(weights ?? {})));
  const weights = [...names].map((name) => [
    `Weight of ${metricName(name)}`,
    (search) => new Map(Object.entries(search.weights ?? {})).get(name) ?? decimal(null),
  ]);
  const row = ([name, value]) =>
    h("tr", h("th", { scope: "row" }, name), searches.map((each) => h("td.number", h("div.tags", value(each)))));
  return ui.card(
    "Side by side",
    { class: "side-by-side" },
    ui.table(
      "comparison",
      h("tr", h("td"), searches.map(searchColumn)),
      [RESULT, weights, TRIALS, TIME].map((rows) => h("tbody.group", rows.map(row))),
    ),
  );
}

const searchColumn = (search) =>
  ui.numberColumn(
    [
      h("div.title", letterOf(search), h("a.strong", { href: searchLink(search.id) }, titleOf(search))),
      h("p.hint", describe(search.plan)),
      h(
        "div.title",
        search.not_comparable && ui.tag("not comparable", "warn", search.not_comparable),
        ui.planTags(search.plan),
        ui.status(search.status),
        h("a", { href: search.linkWithout(), "aria-label": `Remove ${titleOf(search)}` }, "Remove"),
      ),
    ],
    { key: search.id },
  );
