// How the score moves with each weight, and with each other setting.

import { h } from "../../core/dom.js";
import { brief, decimal, metricName, plural, signed } from "../../core/format.js";
import { scoreName } from "../../core/searches.js";
import * as ui from "../../parts/widgets.js";

const MOST_VALUES = 20;

export function effectsCard({ plan }, analysis) {
  const title = "Effect of each weight";
  if (!analysis) return ui.card(title, {}, ui.loading());
  const { effects, param_effects } = analysis;
  if (effects.length + param_effects.length === 0) {
    return ui.card(
      title,
      {},
      h("p.placeholder", "This needs finished trials that did not collapse."),
    );
  }
  const subject = analysis.effects_from_blends ? "blends" : "trials";
  const scale = scaleOf([...effects, ...param_effects]);
  const table = (label, some, nameOf) =>
    some.length > 0 && effectsTable(label, some, nameOf, scoreName(plan), scale);
  return ui.card(
    title,
    {
      class: "effects",
      hint: `From one linear fit to the ${subject} that did not collapse.`,
      tools: analysis.effects_from_blends && ui.blendTag(),
    },
    table("effects", effects, metricName),
    param_effects.length > 0 && h("h3", "Other settings"),
    table("effects of settings", param_effects, String),
  );
}

const unitOf = ({ step, per_doubling }) => (per_doubling ? "doubling" : step && `+${step}`);
const hasFewValues = (effect) => effect.by_value.length <= MOST_VALUES;

/** Slopes have different units, so a bar is the change over all that the trials span. */
function scaleOf(effects) {
  const means = effects.filter(hasFewValues).flatMap((e) => e.by_value.map((c) => c.mean_score));
  const reaches = effects.map((effect) => (Math.abs(effect.slope) + effect.margin) * effect.steps);
  return {
    lowest: Math.min(...means),
    highest: Math.max(...means),
    reach: 1.1 * Math.max(...reaches),
  };
}

function effectsTable(label, effects, nameOf, score, scale) {
  const units = new Set(effects.map(unitOf).filter(Boolean));
  const shown = effects.filter(hasFewValues);
  // Whole weights have the same values, which then head the columns.
  const isAligned = shown.every(
    ({ step, by_value }) =>
      step === 1 && by_value.every((cell) => Number.isInteger(cell.value) && cell.up_to == null),
  );
  const values = isAligned
    ? [...new Set(shown.flatMap((e) => e.by_value.map((cell) => cell.value)))].sort((a, b) => a - b)
    : [];
  const width = Math.max(values.length, ...shown.map(({ by_value }) => by_value.length));
  const cells = (effect) =>
    isAligned
      ? values.map((value) =>
          meanCell(
            effect.by_value.find((cell) => cell.value === value),
            scale,
          ),
        )
      : effect.by_value.map((cell) => meanCell(cell, scale, h("span.hint", valueText(cell))));
  const head = [
    h(
      "tr",
      h("td", { rowspan: 2 }),
      ui.column(units.size === 1 ? `Change per ${[...units]}` : "Change", { class: "slope" }),
      width > 0 && ui.column(`Mean ${score} at value`, { class: "heat", colspan: width }),
    ),
    h(
      "tr",
      ui.column("± 95% interval", { class: "slope" }),
      values.map((value) => ui.column(value, { class: "heat" })),
    ),
  ];
  const rows = effects.map((effect) =>
    h(
      "tr",
      h(
        "th",
        { scope: "row" },
        nameOf(effect.metric),
        units.size > 1 && unitOf(effect) && h("p.hint", `per ${unitOf(effect)}`),
      ),
      slopeCell(effect, scale),
      hasFewValues(effect) && cells(effect),
    ),
  );
  return ui.table(label, head, h("tbody", rows));
}

function valueText({ value, up_to }) {
  if (typeof value !== "number") return String(value);
  return up_to == null ? brief(value) : `${brief(value)}–\u200b${brief(up_to)}`;
}

function meanCell(cell, { lowest, highest }, label) {
  if (!cell) return h("td.heat.muted", decimal(null));
  const heat = (cell.mean_score - lowest) / (highest - lowest || 1);
  const props = { title: `Mean of ${plural(cell.trials, "trial")}`, "--heat": heat };
  return h("td.heat", props, label, decimal(cell.mean_score, 3));
}

function slopeCell(effect, { reach }) {
  const { slope, margin, steps } = effect;
  if (effect.by_value.length === 1) return h("td.slope.muted", "not varied");
  if (slope == null) return h("td.slope.muted", unitOf(effect) ? "too few trials" : "a choice");
  const isMeasured = margin != null;
  const interval = isMeasured ? [slope - margin, slope + margin] : [0, 0];
  return h(
    "td.slope",
    signed(slope, 3),
    isMeasured && h("span.muted", ` ± ${decimal(margin, 3)}`),
    ui.intervalBar(
      slope * steps,
      interval.map((end) => end * steps),
      reach,
    ),
  );
}
