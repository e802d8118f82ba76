// The comparison's figures: a row per search.

import { h } from "../../core/dom.js";
import { count, decimal, duration, plural, signed } from "../../core/format.js";
import { searchLink } from "../../core/router.js";
import { describe, limitText, titleOf } from "../../core/searches.js";
import * as ui from "../../parts/widgets.js";
import { letterOf } from "./charts.js";

const below = (content) => content && h("p.hint", content);

const failures = (failed) => failed > 0 && h("span.bad", `${count(failed)} failed`);

function gapToGrid({ grid, gap_to_grid }) {
  if (grid.score != null) return [decimal(gap_to_grid), below(failures(grid.failed))];
  const progress = grid.search && `${count(grid.scored)} of ${count(grid.trials)}`;
  return [h("span.muted", grid.state), below(progress)];
}

const verdictText = (title, verdict) =>
  verdict && [
    h("b", `${title}: ${verdict.outcome}`),
    verdict.gain != null && ` (${signed(verdict.gain)})`,
    ". ",
  ];

const confirmationLine = ({ verdict, raw_verdict, confirmation: cost }) =>
  (verdict || cost) &&
  h(
    "p.hint",
    verdictText("Verdict", verdict),
    verdictText("Against equal raw weights", raw_verdict),
    cost?.seconds_alone > 0 && [
      `Confirming took ${plural(cost.trained + cost.reused, "more training")} and `,
      `${duration(cost.seconds_alone)} (${duration(cost.seconds_paid)} paid). `,
    ],
    failures(cost?.failed),
  );

const COLUMN_GROUPS = {
  Best: {
    Validation: ({ score, collapsed, plan, curve, why_not_highest }) => [
      h("b", decimal(score)),
      below(why_not_highest && `highest ${decimal(curve.at(-1).score)}`),
      below(collapsed && ui.collapsedTag()),
      below(plan.objective && ui.tag("own objective")),
    ],
    "Test Score": ({ test_score, collapsed_on_test }) => [
      decimal(test_score),
      below(collapsed_on_test && ui.collapsedTag()),
    ],
    "Gap to grid": gapToGrid,
  },
  Trainings: {
    Alone: (search) => [
      h("b", count(search.trainings_alone)),
      below(search.blend && `and ${plural(search.blended, "blend")}`),
      below(search.imported > 0 && `${count(search.imported)} imported`),
      below(failures(search.failed)),
    ],
    Trained: (search) => count(search.trained),
    Reused: (search) => count(search.reused),
  },
  "Runner time": {
    Alone: (search) => h("b", duration(search.seconds_alone)),
    Paid: (search) => duration(search.seconds_paid),
    Saved: (search) => duration(search.seconds_saved),
  },
  "Whole grid": {
    Trials: ({ grid }) => (grid.state === "no grid" ? decimal(null) : count(grid.trials)),
    Time: ({ grid }) => [
      duration(grid.seconds),
      below(grid.projected && ui.tag("projected", "warn")),
    ],
  },
};
const COLUMNS = Object.values(COLUMN_GROUPS).flatMap(Object.entries);

export function sideBySideCard(searches) {
  const groups = Object.entries(COLUMN_GROUPS).map(([name, columns]) =>
    ui.column(name, { colspan: Object.keys(columns).length }),
  );
  const head = [
    h("tr.groups", h("td"), groups, h("td")),
    h(
      "tr",
      ui.column("Search and its best weights"),
      COLUMNS.map(([name]) => ui.numberColumn(name)),
      h("td"),
    ),
  ];
  return ui.card(
    "Side by side",
    { class: "side-by-side", hint: "“Alone” is what a search would have cost with an empty memo." },
    ui.table("comparison", head, h("tbody", searches.map(row))),
  );
}

const row = (search) =>
  h(
    "tr",
    { key: search.id },
    h(
      "th.wraps",
      { scope: "row" },
      h(
        "div.title",
        letterOf(search),
        h(
          "a.strong",
          { href: searchLink(search.id), title: describe(search.plan) },
          titleOf(search),
        ),
        search.status !== "finished" && ui.status(search.status),
        search.cut_short && ui.tag("cut short", "warn"),
        ui.planTags(search.plan),
        search.none_within_limits && ui.noneWithinLimitsTag(),
        search.front_size > 0 && ui.tag(`front of ${count(search.front_size)}`),
        search.not_comparable && ui.tag("not comparable", "warn", search.not_comparable),
      ),
      below(search.weights && ui.combination(search)),
      search.plan.require.length > 0 &&
        below(`Limits: ${search.plan.require.map(limitText).join(", ")}`),
      below(search.why_not_highest),
      confirmationLine(search),
    ),
    COLUMNS.map(([, value]) => h("td.number", value(search))),
    h(
      "td.number",
      h("a", { href: search.linkWithout(), "aria-label": `Remove ${titleOf(search)}` }, "Remove"),
    ),
  );
