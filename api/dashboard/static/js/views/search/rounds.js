// What the strategy asked for and decided, round by round, as in the paper's Table IV.

import { rewardNamed, strategyNamed } from "../../core/choices.js";
import { h } from "../../core/dom.js";
import { decimal, metricName } from "../../core/format.js";
import { trialLink } from "../../core/router.js";
import { scoreName } from "../../core/searches.js";
import * as ui from "../../parts/widgets.js";
import { rawTag, shortName } from "./trials.js";

const valuesOf = ({ weights, params }) => ({ ...weights, ...params });
const isParam = ({ plan }, name) => Object.hasOwn(plan.params, name);

export function roundsCard(search, page) {
  const names = Object.keys({ ...search.plan.space, ...search.plan.params });
  const longest = (name) =>
    Math.max(
      ...page.items
        .flatMap((round) => round.candidates)
        .map((each) => String(valuesOf(each)[name]).length),
    );
  // In characters: a setting's name is never shortened.
  const widths = names.map((name) =>
    Math.max(longest(name), isParam(search, name) || !rewardNamed(name) ? name.length : 0),
  );
  return ui.card(
    "Round by round",
    { tools: ui.pager("rounds", page) },
    h(
      "ol.rounds",
      { "--weights": names.length, "--characters": widths.reduce((sum, each) => sum + each) },
      page.items.map((round) => roundItem(search, names, round)),
    ),
  );
}

function roundItem(search, names, round) {
  const { number, stage, purpose, candidates, decision, remarks } = round;
  const chosen = { ...round.chosen, ...round.chosen_params };
  const isChosen = (values) => names.every((name) => values[name] === chosen[name]);
  const classOf = (name) => (isParam(search, name) ? "param" : "weight");
  const head = h(
    "tr",
    ui.column("Trial"),
    names.map((name) =>
      ui.column(isParam(search, name) ? name : shortName(name, names.length), {
        class: classOf(name),
      }),
    ),
    ui.numberColumn(scoreName(search.plan)),
  );
  // If each candidate differs from the round's first in one weight, that weight is the news.
  const { varies_one_weight } = strategyNamed(search.plan.strategy);
  const start =
    varies_one_weight && ["search", "blends"].includes(stage) && valuesOf(candidates[0]);
  const row = ({ trial, score, collapsed, unmet, status, params }, values) =>
    h(
      "tr",
      { class: isChosen(values) && "chosen" },
      h("td", h("a", { href: trialLink(search.id, trial) }, trial)),
      names.map((name) =>
        h(
          `td.${classOf(name)}`,
          { class: start && (values[name] === start[name] ? "muted" : "strong") },
          String(values[name] ?? 0),
        ),
      ),
      h(
        "td.number",
        rawTag(search, params),
        collapsed && ui.collapsedTag(),
        unmet.length > 0 && ui.tag("limit", "warn", `It breaks ${unmet.join(", ")}`),
        " ",
        status === "finished" ? decimal(score) : ui.status(status),
      ),
    );
  return h(
    "li",
    { key: number },
    h("h3", h("span.muted", number), withMetricNames(purpose), stage === "blends" && ui.blendTag()),
    h(
      "div.scroller",
      h(
        "table",
        h("thead", head),
        h(
          "tbody",
          candidates.map((each) => row(each, valuesOf(each))),
        ),
      ),
    ),
    (decision || remarks.length > 0) &&
      h(
        "footer",
        decision && h("p.decision", withMetricNames(decision)),
        remarks.map((remark) => h("p.hint", remark)),
      ),
  );
}

const withMetricNames = (text) => h("span", text.split(" ").map(metricName).join(" "));
