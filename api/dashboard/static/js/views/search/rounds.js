// What the strategy asked for and decided, round by round, as in the paper's Table IV.

import { rewardNamed, strategyNamed } from "../../core/choices.js";
import { h } from "../../core/dom.js";
import { decimal, metricName } from "../../core/format.js";
import { trialLink } from "../../core/router.js";
import { scoreName } from "../../core/searches.js";
import * as ui from "../../parts/widgets.js";

const MOST_FULL_NAMES = 3;

export function roundsCard(search, page) {
  const names = Object.keys(search.plan.space);
  return ui.card(
    "Round by round",
    { tools: ui.pager("rounds", page) },
    h(
      "ol.rounds",
      { "--weights": names.length },
      page.items.map((round) => roundItem(search, names, round)),
    ),
  );
}

function roundItem(search, names, round) {
  const { number, stage, purpose, candidates, decision, chosen } = round;
  const isSame = (weights, other) => names.every((name) => weights[name] === other?.[name]);
  const head = h(
    "tr",
    ui.column("Trial"),
    names.map((name) => ui.column(shortName(name, names.length), { class: "weight" })),
    ui.numberColumn(scoreName(search.plan)),
  );
  // If each candidate differs from the round's first in one weight, that weight is the news.
  const { varies_one_weight } = strategyNamed(search.plan.strategy);
  const start = varies_one_weight && ["search", "blends"].includes(stage) && candidates[0];
  const row = ({ weights, trial, score, collapsed, status }) =>
    h(
      "tr",
      { class: isSame(weights, chosen) && "chosen" },
      h("td", h("a", { href: trialLink(search.id, trial) }, trial)),
      names.map((name) =>
        h(
          "td.weight",
          { class: start && (weights[name] === start.weights[name] ? "muted" : "strong") },
          weights[name],
        ),
      ),
      h(
        "td.number",
        collapsed && ui.collapsedTag(),
        " ",
        status === "finished" ? decimal(score) : ui.status(status),
      ),
    );
  return h(
    "li",
    { key: number },
    h("h3", h("span.muted", number), withMetricNames(purpose), stage === "blends" && ui.blendTag()),
    h("div.scroller", h("table", h("thead", head), h("tbody", candidates.map(row)))),
    decision && h("p.decision", withMetricNames(decision)),
  );
}

const withMetricNames = (text) => h("span", text.split(" ").map(metricName).join(" "));

function shortName(key, among) {
  const name = metricName(key);
  if (among <= MOST_FULL_NAMES || !rewardNamed(key)?.default) return name;
  return h("abbr", { title: name }, name[0] + (name.match(/\d/) ?? ""));
}
