// Tables of models' metrics.

import { h } from "../core/dom.js";
import { METRICS, count, decimal, metricName, signed } from "../core/format.js";
import { column, facts, numberColumn, table } from "./widgets.js";

/** Each is {name, title, value(evaluation)}, keyed by its field in an evaluation. */
export const EVALUATION_COLUMNS = new Map([
  ...[...METRICS].map(([key, name]) => [key, { name, value: (each) => decimal(each[key], 3) }]),
  [
    "distinct_reports",
    {
      name: "Distinct",
      title: "How many different reports it writes.",
      value: (each) => count(each.distinct_reports),
    },
  ],
  [
    "image_gain",
    {
      name: "Image gain",
      title: "The Score less the Score with images shuffled among studies.",
      value: (each) => signed(each.image_gain, 3),
    },
  ],
]);

export const evaluationCells = (evaluation) =>
  [...EVALUATION_COLUMNS.values()].map(({ value }) =>
    h("td.number", evaluation ? value(evaluation) : decimal(null)),
  );

/** `models` are [name, {validation, test}]. What was not measured is left out. */
export function evaluationTable(models, splits) {
  const head = h(
    "tr",
    column("Split"),
    column("Model"),
    numberColumn("Score", { title: "The sum of the seven metrics." }),
    [...EVALUATION_COLUMNS.values()].map(({ name, title }) => numberColumn(name, { title })),
  );
  const bodies = splits.map((split) => {
    const measured = models.filter(([, model]) => model?.[split]);
    const rows = measured.map(([name, model], at) =>
      h(
        "tr",
        at === 0 && h("th.muted", { scope: "rowgroup", rowspan: measured.length }, split),
        h("th", { scope: "row" }, name),
        h("td.number.strong", decimal(model[split].score)),
        evaluationCells(model[split]),
      ),
    );
    return rows.length > 0 && h("tbody.group", rows);
  });
  return table("metrics", head, bodies);
}

/** What a user's own trainer returned, less what is shown in other ways. */
export const reportedNames = (reported) =>
  Object.keys(reported ?? {}).filter((name) => name !== "score" && name !== "collapsed");

export const reportedFacts = (reported) =>
  facts(...reportedNames(reported).map((name) => [metricName(name), decimal(reported[name])]));

export const baselineModels = (baselines) => [
  ["Base model", baselines?.base],
  ["Constant report", baselines?.constant_report],
];

export const baselineLevels = (base, constantReport) => [
  { name: `Base model, ${decimal(base)}`, y: base, dash: "dash" },
  { name: `Constant report, ${decimal(constantReport)}`, y: constantReport, dash: "dot" },
];
