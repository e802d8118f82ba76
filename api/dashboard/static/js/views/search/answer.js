// What a search found, how sure that is, and what it cost.

import { h } from "../../core/dom.js";
import { count, decimal, duration, percent, plural, signed } from "../../core/format.js";
import { trialLink } from "../../core/router.js";
import { isActive, objectiveText, scoreName } from "../../core/searches.js";
import { askToExtend, modelButtons } from "../../parts/actions.js";
import { baselineModels, evaluationTable } from "../../parts/evaluations.js";
import * as ui from "../../parts/widgets.js";

const TONE_OF_VERDICT = { better: "good", worse: "bad", collapses: "bad" };

export function answerCard(search) {
  const { best, plan, verdict } = search;
  const isFinal = Boolean(search.answer_budget);
  const title = isFinal ? "Best weights" : "Best weights so far";
  if (!best) {
    const text = plan.blend
      ? "The best blends' weights are trained at the end."
      : "No trial has finished.";
    return ui.card(title, {}, h("p.placeholder", text));
  }
  const notes = search.notes
    .slice(search.all_collapsed ? 1 : 0)
    .filter((note) => note !== verdict?.text);
  const trial = h("a", { href: trialLink(search.id, best.trial) }, `Trial ${best.trial}`);
  return ui.card(
    title,
    {
      hint: isFinal
        ? search.status !== "finished" && "The answer from when this search last finished."
        : "The leader among the finished trials. Its lead may be noise.",
      tools: h("div.title", best.collapsed && ui.collapsedTag(), trial),
    },
    h("div.answer", ui.tiles(best.weights), scores(search, best)),
    best.raw_weights && rawWeights(best.raw_weights),
    search.leader && search.leader.trial !== best.trial && leaderLine(search),
    verdict && verdictNotice(verdict),
    notes.length > 0 &&
      h(
        "ul.notes",
        notes.map((note) => h("li", ui.prose(note))),
      ),
    !plan.training && best.model && h("p.hint", "The trial's folder: ", h("code", best.model)),
    isFinal &&
      !plan.subject.recorded &&
      h(
        "div.title.small",
        !verdict &&
          !isActive(search) &&
          !search.outdated &&
          ui.button("Confirm with fresh seeds", () => askToExtend(search)),
        plan.training && modelButtons(search.id),
      ),
  );
}

const leaderLine = ({ id, leader }) =>
  h(
    "p.hint",
    h("a", { href: trialLink(id, leader.trial) }, `Trial ${leader.trial}`),
    ` has the highest score so far, ${decimal(leader.score)}.`,
  );

function scores({ plan, baselines }, model) {
  const againstBase = (score, base) => base != null && `${signed(score - base)} against the base`;
  return h(
    "div.figures",
    ui.figure(
      plan.subject.recorded ? "Recorded score" : `${scoreName(plan)} on validation`,
      decimal(model.score),
      plan.objective
        ? objectiveText(plan.objective)
        : againstBase(model.score, baselines?.base_score),
    ),
    model.test &&
      ui.figure(
        "Score on test",
        decimal(model.test.score),
        againstBase(model.test.score, baselines.base.test?.score),
      ),
  );
}

export const rawWeights = (weights) =>
  h(
    "p.raw",
    h("span.muted", "Raw weights, for a trainer that does not rescale metrics: "),
    ui.weightList(
      Object.fromEntries(Object.entries(weights).filter(([, weight]) => weight > 0)),
      (weight) => weight.toPrecision(3),
    ),
  );

function verdictNotice({ outcome, text, gain, interval }) {
  const reach = interval && 1.1 * Math.max(...interval.map(Math.abs));
  return h(
    "div.notice.verdict",
    { class: TONE_OF_VERDICT[outcome] ?? "warn" },
    h("p", h("b", `Verdict: ${outcome}. `), text),
    interval && ui.intervalBar(gain, interval, reach),
  );
}

export function blendCard(search) {
  const blend = search.best_blend;
  const trial = h("a", { href: trialLink(search.id, blend.trial) }, `Trial ${blend.trial}`);
  return ui.card(
    "Best blend",
    {
      class: "blend",
      hint: "A model of its own, with no further training. These are the experts' shares of its parameters, not reward weights.",
      tools: h("div.title", ui.blendTag(), blend.collapsed && ui.collapsedTag(), trial),
    },
    h("div.answer", ui.tiles(blend.mix, percent), scores(search, blend)),
  );
}

export function costCard(search) {
  const { cost, plan, started_at, seconds_elapsed } = search;
  return ui.card(
    "Cost",
    {},
    h(
      "div.figures",
      ui.figure("Trained", count(cost.trained)),
      ui.figure("Reused", count(cost.reused)),
      plan.blend && ui.figure("Blended", count(cost.blended)),
      cost.failed > 0 && ui.figure("Failed", h("span.bad", count(cost.failed))),
    ),
    ui.facts(
      ["Runner time paid", duration(cost.seconds)],
      ["Alone, with an empty memo", duration(cost.seconds_alone)],
      started_at && ["Elapsed", duration(seconds_elapsed)],
      ["Whole grid", plural(cost.grid_size, "combination")],
    ),
  );
}

export function modelsCard(search) {
  const models = [
    [search.answer_budget ? "Winner" : "Best so far", search.best],
    ["Best blend", search.best_blend],
    ...baselineModels(search.baselines),
  ];
  const folder = ([name, model]) =>
    model?.model && h("p.hint", `${name}'s model: `, h("code", model.model));
  return ui.card(
    "Against the baselines",
    {
      hint: "Validation chooses the winner. Test is measured once, at the end, and decides nothing.",
    },
    evaluationTable(models, search.best?.test ? ["validation", "test"] : ["validation"]),
    models.map(folder),
  );
}
