// Tables of models' metrics.

import { choices } from "../core/choices.js";
import { h } from "../core/dom.js";
import { count, decimal, metricName, signed } from "../core/format.js";
import { collapsedTag, column, facts, numberColumn, table } from "./widgets.js";

const COLUMNS_BESIDE_THE_SCORE = [
  [
    "clinical_f1",
    {
      name: "Clinical F1",
      title: "Micro-F1 of the 14 observations. It is no part of the Score.",
      value: (each) => decimal(each.clinical_f1, 3),
    },
  ],
  [
    "distinct_reports",
    {
      name: "Distinct",
      title: "How many different reports it writes.",
      value: ({ distinct_reports: reports }) => (reports == null ? decimal(null) : count(reports)),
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
];

const ownRewardNames = ({ training }) => training.own_rewards.map(({ name }) => name);

/** Each is {name, title, value(evaluation)}, keyed by its field in an evaluation. */
export const evaluationColumns = (plan) =>
  new Map([
    ...choices.rewards
      .filter((reward) => reward.default)
      .map(({ name, title }) => [name, { name: title, value: (each) => decimal(each[name], 3) }]),
    ...COLUMNS_BESIDE_THE_SCORE,
    ...ownRewardNames(plan).map((name) => [
      name,
      { name, value: (each) => decimal(each.own_rewards?.[name] ?? each[name], 3) },
    ]),
  ]);

export const evaluationCells = (plan, evaluation) =>
  [...evaluationColumns(plan).values()].map(({ value }) =>
    h("td.number", evaluation ? value(evaluation) : decimal(null)),
  );

const CLINICAL_AVERAGES = [
  ["clinical", "Micro", "Over the 14 observations"],
  ["clinical_macro", "Macro", "The mean of the 14 observations"],
  ["findings", "Findings", "Micro, without No Finding"],
];
const CLINICAL_COLUMNS = CLINICAL_AVERAGES.flatMap(([average, prefix, title]) =>
  Object.entries({ precision: "P", recall: "R", f1: "F1" }).map(([ratio, letter]) => ({
    key: `${average}_${ratio}`,
    name: `${prefix} ${letter}`,
    title: `${title}: ${ratio}, by rewardtune's rule labeller.`,
  })),
);

/** `models` are [name, {validation, test}]. What was not measured is left out. */
export function evaluationTable(plan, models, splits) {
  const normal = Object.fromEntries(
    splits.map((split) => [
      split,
      models.map(([, model]) => model?.[split]?.always_normal).find(Boolean),
    ]),
  );
  const beside = [...models, ["Always normal", normal]];
  const score = { name: "Score", title: "The sum of the seven metrics." };
  return [
    splitTable("metrics", models, splits, [score, ...evaluationColumns(plan).values()], (each) => [
      h("td.number.strong", decimal(each.score)),
      evaluationCells(plan, each),
    ]),
    splitTable("clinical metrics", beside, splits, CLINICAL_COLUMNS, (each) =>
      CLINICAL_COLUMNS.map(({ key }) => h("td.number", decimal(each[key], 3))),
    ),
  ];
}

/** A trial is only judged on validation. */
const isCollapsed = (model, split) => model.collapsed_on?.includes(split) ?? model.collapsed;

function splitTable(kind, models, splits, columns, cells) {
  const head = h(
    "tr",
    column("Split"),
    column("Model"),
    columns.map(({ name, title }) => numberColumn(name, { title })),
  );
  const bodies = splits.map((split) => {
    const measured = models.filter(([, model]) => model?.[split]);
    const rows = measured.map(([name, model], at) =>
      h(
        "tr",
        at === 0 && h("th.muted", { scope: "rowgroup", rowspan: measured.length }, split),
        h("th", { scope: "row" }, name, " ", isCollapsed(model, split) && collapsedTag()),
        cells(model[split]),
      ),
    );
    return rows.length > 0 && h("tbody.group", rows);
  });
  return table(kind, head, bodies);
}

/** What a user's own trainer returned, less what is shown in other ways. */
export const reportedNames = (reported) =>
  Object.keys(reported ?? {}).filter((name) => name !== "score" && name !== "collapsed");

export const reportedFacts = (reported) =>
  facts(...reportedNames(reported).map((name) => [metricName(name), decimal(reported[name])]));

export const baselineModels = (baselines) => [
  ["Base model", baselines?.base],
  ["Constant report", baselines?.constant_report],
  ["Retrieval", baselines?.retrieval],
];

export const baselineLevels = (base, constantReport, retrieval) =>
  [
    ["Base model", base, "dash"],
    ["Constant report", constantReport, "dot"],
    ["Retrieval", retrieval, "dashdot"],
  ]
    .filter(([, y]) => y != null)
    .map(([name, y, dash]) => ({ name: `${name}, ${decimal(y)}`, y, dash }));
