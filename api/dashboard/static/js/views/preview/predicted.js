// What is predicted of the present weights, and of the rewards themselves.

import { choices } from "../../core/choices.js";
import { h } from "../../core/dom.js";
import { decimal, metricName, percent, signed } from "../../core/format.js";
import * as ui from "../../parts/widgets.js";
import { xray } from "../../parts/xray.js";
import { markedAgainst } from "../trial-reports.js";
import { isRewarding } from "./setting.js";

/** `findings_f1` as Findings F1. */
export const metricTitle = (name) =>
  metricName(name) === name
    ? name.replaceAll("_", " ").replace(/^.|f1$/g, (letters) => letters.toUpperCase())
    : metricName(name);

export function metricsCard({ weights, x, y }, point) {
  const hint = "On validation, and their change from the seven text rewards at 1.";
  const placeholder = isRewarding(weights) ? "Predicting…" : "Raise at least one weight above 0.";
  if (!point) return ui.card("Predicted metrics", { hint }, h("p.placeholder", placeholder));
  const [here, usual] = point.points.map(({ metrics }) => metrics);
  const seven = choices.rewards.filter((reward) => reward.default).map(({ name }) => name);
  const figure = (name) =>
    ui.figure(metricTitle(name), decimal(here[name], 3), signed(here[name] - usual[name], 3));
  const others = Object.keys(weights).filter((name) => weights[name] > 0 && name in here);
  const names = new Set(["score", "findings_f1", y, x, ...seven, ...others]);
  return ui.card("Predicted metrics", { hint }, h("div.figures.predicted", [...names].map(figure)));
}

export function overlapCard(survey) {
  if (!survey) return null;
  const { near_duplicates: pairs, raw_shares: shares, swamping } = survey.overlap;
  const pair = ({ rewards, correlation }) => [
    rewards.map(metricName).join(" and "),
    decimal(correlation, 2),
  ];
  return h(
    "div.lead",
    ui.card(
      "A raw sum",
      { hint: "Each reward's share of the variance in a raw sum, with every weight at 1." },
      ui.tiles(shares, percent),
      swamping
        ? ui.notice("warn", `${metricName(swamping)} swamps it: the others hardly count.`)
        : h("p.muted", "No reward swamps it."),
    ),
    ui.card(
      "Near-duplicate rewards",
      { hint: "They rank a study's likely reports alike, so trading one for the other changes little." },
      pairs.length > 0 ? ui.facts(...pairs.map(pair)) : h("p.muted", "None."),
    ),
  );
}

export function examplesCard(route, point) {
  if (!point) return null;
  const item = ({ study, reference, report }) =>
    h(
      "li",
      { key: study },
      h(
        "div",
        xray(`${route}/image?${new URLSearchParams({ study })}`, `X-ray of study ${study}`),
        h("p.hint", study),
      ),
      h("div", h("h3", "Favoured by these weights"), h("p", markedAgainst(report, reference))),
      h("div", h("h3", "Reference"), h("p", markedAgainst(reference, report))),
    );
  const hint =
    "The reader's choice among training reports, for validation studies on which the rewards disagree. Marked words are missing from the other report.";
  return ui.card("Favoured reports", { hint }, h("ul.reports", point.examples.map(item)));
}
