// How the score moves with each weight.

import { h } from "../../core/dom.js";
import { decimal, metricName, plural, signed } from "../../core/format.js";
import { scoreName } from "../../core/searches.js";
import * as ui from "../../parts/widgets.js";

const MOST_VALUES = 20;

export function effectsCard({ plan }, analysis) {
  const title = "Effect of each weight";
  if (!analysis) return ui.card(title, {}, ui.loading());
  const { effects } = analysis;
  if (effects.length === 0) {
    return ui.card(
      title,
      {},
      h("p.placeholder", "This needs finished trials that did not collapse."),
    );
  }
  const subject = analysis.effects_from_blends ? "blends" : "trials";
  return ui.card(
    title,
    {
      class: "effects",
      hint: `From one linear fit to the ${subject} that did not collapse.`,
      tools: analysis.effects_from_blends && ui.blendTag(),
    },
    effectsTable(effects, scoreName(plan)),
  );
}

function effectsTable(effects, score) {
  const hasFewValues = effects.every((effect) => effect.by_value.length <= MOST_VALUES);
  const cells = hasFewValues ? effects.flatMap((effect) => effect.by_value) : [];
  const values = [...new Set(cells.map((cell) => cell.value))].sort((a, b) => a - b);
  const means = cells.map((cell) => cell.mean_score);
  const [lowest, highest] = [Math.min(...means), Math.max(...means)];
  const margin = (effect) => 2 * effect.standard_error;
  const reach = 1.1 * Math.max(...effects.map((effect) => Math.abs(effect.slope) + margin(effect)));

  const meanCell = (cell) =>
    cell
      ? h(
          "td.heat",
          {
            title: `Mean of ${plural(cell.trials, "trial")}`,
            "--heat": (cell.mean_score - lowest) / (highest - lowest || 1),
          },
          decimal(cell.mean_score, 3),
        )
      : h("td.heat.muted", decimal(null));

  const slopeCell = (effect) => {
    const { slope, standard_error } = effect;
    if (slope == null) return h("td.slope.muted", "too few trials");
    const isMeasured = standard_error != null;
    const interval = isMeasured ? [slope - margin(effect), slope + margin(effect)] : [0, 0];
    return h(
      "td.slope",
      signed(slope, 3),
      isMeasured && h("span.muted", ` ± ${decimal(margin(effect), 3)}`),
      ui.intervalBar(slope, interval, reach),
    );
  };

  const head = [
    h(
      "tr",
      h("td", { rowspan: 2 }),
      ui.column("Change per +1", { class: "slope" }),
      hasFewValues &&
        ui.column(`Mean ${score} at weight`, { class: "heat", colspan: values.length }),
    ),
    h(
      "tr",
      ui.column("± 2 standard errors", { class: "slope" }),
      values.map((value) => ui.column(value, { class: "heat" })),
    ),
  ];
  const rows = effects.map((effect) =>
    h(
      "tr",
      h("th", { scope: "row" }, metricName(effect.metric)),
      slopeCell(effect),
      values.map((value) => meanCell(effect.by_value.find((cell) => cell.value === value))),
    ),
  );
  return ui.table("effects", head, h("tbody", rows));
}
