// The best score so far, over the trials that it was chosen from.

import { h } from "../../core/dom.js";
import { trialLink } from "../../core/router.js";
import { scoreName } from "../../core/searches.js";
import { chart } from "../../parts/chart.js";
import { baselineLevels } from "../../parts/evaluations.js";
import { card, loading } from "../../parts/widgets.js";

const ALL_OF = new Intl.ListFormat("en-GB");
const CROSS = { symbol: "cross", isAside: true };
const KINDS = [
  { name: "Trial", colour: "faint", symbol: "dot" },
  { name: "Expert", colour: "blend", symbol: "ring" },
  { name: "Fresh seed", colour: "warn", symbol: "ring", passed: "fresh seeds" },
  { name: "Breaks a limit", colour: "warn", ...CROSS, passed: "trials that break a limit" },
  { name: "Collapsed", colour: "bad", ...CROSS, passed: "collapsed trials" },
  { name: "Winner", colour: "accent", symbol: "dot", size: 11 },
];
const KIND_OF_STAGE = { experts: "Expert", confirmation: "Fresh seed" };

export function curveCard(search, analysis, trials) {
  if (!analysis) return card("Best so far", {}, loading());
  const { plan, baselines } = search;
  const best = {
    name: "Best so far",
    colour: "accent",
    line: "steps",
    symbol: analysis.curve.length === 1 ? "dot" : undefined,
    points: analysis.curve.map((step) => [step.trials, step.score]),
  };
  const series = [...dots(search, trials), best];
  const passedOver = series.filter(({ passed, points }) => passed && points.length > 0);
  const never = [...(plan.blend ? ["blends"] : []), ...passedOver.map(({ passed }) => passed)];
  // A collapsed trial sets the best for as long as no trial is sound.
  const isPassingOver = never.length > 0 && !search.best?.collapsed;
  return card(
    "Best so far",
    { hint: isPassingOver && `It passes over ${ALL_OF.format(never)}.` },
    series.some(({ points }) => points.length > 0)
      ? chart({
          label: "The best score so far, against the number of trials",
          x: plan.subject.recorded ? "Trials" : "Trainings, reused ones too",
          y: scoreName(plan),
          series,
          levels: baselines
            ? baselineLevels(
                baselines.base_score,
                baselines.constant_report_score,
                baselines.retrieval_score,
              )
            : [],
        })
      : h("p.placeholder", "The curve starts with the first finished trial."),
  );
}

/** Single trials are drawn only when the table's page holds them all. */
function dots(search, page) {
  if (!page || page.items.length < page.total) return [];
  const trainings = page.items
    .filter((trial) => trial.status === "finished" && !["blends", "history"].includes(trial.stage))
    .sort((a, b) => a.number - b.number)
    .map((trial, at) => ({ ...trial, place: at + 1 }));
  function kindOf({ number, collapsed, stage, unmet }) {
    if (collapsed) return "Collapsed";
    if (search.answer_budget && number === search.best?.trial) return "Winner";
    return KIND_OF_STAGE[stage] ?? (unmet.length ? "Breaks a limit" : "Trial");
  }
  return KINDS.map((kind) => {
    const own = trainings.filter((trial) => kindOf(trial) === kind.name);
    return {
      ...kind,
      points: own.map((trial) => [trial.place, trial.score]),
      labels: own.map((trial) => `Trial ${trial.number}`),
      links: own.map((trial) => trialLink(search.id, trial.number)),
    };
  });
}
