// The trade-off: the trials that nothing beats on all of two or three metrics.

import { h } from "../../core/dom.js";
import { brief, metricName, plural } from "../../core/format.js";
import { trialLink } from "../../core/router.js";
import { frontMetrics, limitText, metricsOf } from "../../core/searches.js";
import { chart } from "../../parts/chart.js";
import * as ui from "../../parts/widgets.js";

// A point is of the last kind that fits it.
const KINDS = [
  { name: "Beaten", colour: "faint", symbol: "dot", fits: () => true },
  {
    name: "Breaks a limit",
    colour: "warn",
    symbol: "cross",
    fits: (point) => point.breaks_a_limit,
  },
  {
    name: "Collapsed",
    colour: "bad",
    symbol: "cross",
    isAside: true,
    fits: (point) => point.collapsed,
  },
  { name: "Imported", colour: "blend", symbol: "ring", fits: (point) => point.imported },
  {
    name: "On the front",
    colour: "accent",
    symbol: "dot",
    size: 10,
    fits: (point) => point.on_front,
  },
];

export function frontCard(search, analysis) {
  const metrics = frontMetrics(search.plan);
  const pairs =
    metrics.length === 2
      ? [[0, 1]]
      : [
          [0, 1],
          [0, 2],
          [1, 2],
        ];
  const points = analysis?.trade_off ?? [];
  const plots = pairs.map((pair) => plot(search, points, metrics, pair));
  const table = search.front.length > 0 && frontTable(search, metrics);
  const hint = `${plural(search.front.length, "trial")} on the front: within the limits, and beaten by no other on all of these metrics.`;
  return ui.card(
    "Trade-off",
    { class: "front", hint },
    points.length === 0
      ? h("p.placeholder", "The plot starts with the first finished trial.")
      : metrics.length === 2
        ? h("div.halves", plots, table)
        : [h("div.thirds", plots), table],
  );
}

const titleOf = ({ name, isLessBetter }) =>
  metricName(name) + (isLessBetter ? " (less is better)" : "");

function plot(search, points, metrics, [x, y]) {
  const series = KINDS.map(({ fits, ...kind }) => {
    const own = points
      .filter((point) => KINDS.findLast((each) => each.fits(point)).name === kind.name)
      .sort((a, b) => a.values[x] - b.values[x]);
    return {
      ...kind,
      points: own.map(({ values }) => [values[x], values[y]]),
      labels: own.map(({ trial }) => `Trial ${trial}`),
      links: own.map(({ trial }) => trialLink(search.id, trial)),
    };
  });
  const levels = Object.entries({ x, y }).flatMap(([axis, at]) =>
    search.limits
      .filter(({ metric }) => metric === metrics[at].name)
      .map((limit) => ({ name: limitText(limit), [axis]: limit.bound, dash: "dash" })),
  );
  const [across, up] = [x, y].map((at) => titleOf(metrics[at]));
  const label = `${up} against ${across}`;
  return chart({ label, x: across, y: up, series, levels, wholeX: false, fromZero: false });
}

function frontTable(search, metrics) {
  const first = (trial) => metricsOf(trial)[metrics[0].name] * (metrics[0].isLessBetter ? -1 : 1);
  const head = h(
    "tr",
    ui.column("Trial"),
    metrics.map(({ name }) => ui.numberColumn(metricName(name))),
    ui.column(Object.keys(search.plan.params).length ? "Weights and other settings" : "Weights"),
  );
  const row = (trial) =>
    h(
      "tr",
      { key: trial.number, class: trial.number === search.best?.trial && "chosen" },
      h("th", { scope: "row" }, h("a", { href: trialLink(search.id, trial.number) }, trial.number)),
      metrics.map(({ name }) => h("td.number.strong", brief(metricsOf(trial)[name]))),
      h("td.wraps", ui.combination(trial)),
    );
  return ui.table(
    "front",
    head,
    h("tbody", search.front.toSorted((a, b) => first(b) - first(a)).map(row)),
  );
}
