// What a search found, how sure that is, and what it cost.

import { h } from "../../core/dom.js";
import { brief, count, decimal, duration, percent, plural, signed } from "../../core/format.js";
import { trialLink } from "../../core/router.js";
import {
  hasRanges,
  isExternal,
  isUnderWay,
  limitText,
  metricsOf,
  objectiveText,
  scoreName,
} from "../../core/searches.js";
import { askToExtend, modelButtons } from "../../parts/actions.js";
import { baselineModels, evaluationTable } from "../../parts/evaluations.js";
import * as ui from "../../parts/widgets.js";

const TONE_OF_VERDICT = { better: "good", worse: "bad", collapses: "bad", "breaks a limit": "bad" };

/** The first note then says so, and stands above all else. */
export const hasNoSoundWinner = (search) => search.all_collapsed || Boolean(search.closest);

export function answerCard(search) {
  const { best, closest, plan, verdict, raw_verdict, outlook } = search;
  const isFinal = Boolean(search.answer_budget);
  const title = isFinal ? "Best weights" : "Best weights so far";
  if (closest) return closestCard(search);
  if (!best) {
    const text = plan.blend
      ? "The best blends' weights are trained at the end."
      : `No trial has finished${plan.require.length > 0 ? " within the limits" : ""}.`;
    return ui.card(title, {}, h("p.placeholder", text), noteList(search));
  }
  const trial = h("a", { href: trialLink(search.id, best.trial) }, `Trial ${best.trial}`);
  return ui.card(
    title,
    {
      hint: isFinal
        ? search.status !== "finished" && "The answer from when this search last finished."
        : "The leader among the finished trials. Its lead may be noise.",
      tools: h("div.title", ui.collapseTags(best), trial),
    },
    h("div.answer", ui.tiles(best.weights), scores(search, best)),
    ui.paramTiles(best.params),
    best.raw_weights && rawWeights(best.raw_weights),
    limitList(search, best),
    search.leader && search.leader.trial !== best.trial && leaderLine(search),
    verdict && verdictNotice("Verdict", verdict),
    raw_verdict && verdictNotice("Against equal raw weights", raw_verdict),
    outlook && ui.notice("accent", h("b", "Outlook. "), ui.prose(outlook.text)),
    noteList(search),
    !plan.training && best.model && h("p.hint", "The trial's folder: ", h("code", best.model)),
    isFinal &&
      !plan.subject.recorded &&
      h(
        "div.title.small",
        !verdict &&
          !isUnderWay(search) &&
          !search.outdated &&
          ui.button("Confirm with fresh seeds", () => askToExtend(search)),
        plan.training && modelButtons(search.id),
      ),
  );
}

function closestCard(search) {
  const { closest } = search;
  const trial = h("a", { href: trialLink(search.id, closest.number) }, `Trial ${closest.number}`);
  return ui.card(
    "Closest to the limits",
    { hint: "It is no winner.", tools: h("div.title", ui.unmetTag(closest.unmet), trial) },
    h("div.answer", ui.tiles(closest.weights), scores(search, closest)),
    ui.paramTiles(closest.params),
    limitList(search, closest),
    search.leader && leaderLine(search),
    noteList(search),
  );
}

/** Less those that are shown in other ways. */
function noteList(search) {
  const { verdict, raw_verdict, outlook, preview } = search;
  const shown = [verdict, raw_verdict, outlook, preview].map((each) => each?.text);
  const notes = search.notes
    .slice(hasNoSoundWinner(search) ? 1 : 0)
    .filter((note) => !shown.includes(note));
  return (
    notes.length > 0 &&
    h(
      "ul.notes",
      notes.map((note) => h("li", ui.prose(note))),
    )
  );
}

/** Each of the search's limits, with what a trial measured. */
export function limitList({ limits }, trial) {
  const item = (limit) => {
    const value = metricsOf(trial)[limit.metric];
    if (value == null) return h("li", limitText(limit), ": not measured");
    const isMet = limit.relation === ">=" ? value >= limit.bound : value <= limit.bound;
    const mark = isMet ? ui.tag("met", "good") : ui.tag("broken", "bad");
    return h("li", mark, " ", limitText(limit), ": ", h("b", brief(value)));
  };
  return limits.length > 0 && h("ul.limits", { "aria-label": "Limits" }, limits.map(item));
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

function verdictNotice(title, { outcome, text, gain, interval }) {
  const reach = interval && 1.1 * Math.max(...interval.map(Math.abs));
  return h(
    "div.notice.verdict",
    { class: TONE_OF_VERDICT[outcome] ?? "warn" },
    h("p", h("b", `${title}: ${outcome}. `), text),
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
      tools: h("div.title", ui.blendTag(), ui.collapseTags(blend), trial),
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
      !isExternal(plan) && ui.figure("Reused", count(cost.reused)),
      cost.imported > 0 && ui.figure("Imported", count(cost.imported)),
      plan.blend && ui.figure("Blended", count(cost.blended)),
      cost.failed > 0 && ui.figure("Failed", h("span.bad", count(cost.failed))),
    ),
    ui.facts(
      ["Runner time paid", duration(cost.seconds)],
      !isExternal(plan) && ["Alone, with an empty memo", duration(cost.seconds_alone)],
      started_at && ["Elapsed", duration(seconds_elapsed)],
      !hasRanges(plan) && ["Whole grid", plural(cost.grid_size, "combination")],
    ),
  );
}

export function modelsCard(search) {
  const models = [
    [search.answer_budget ? "Winner" : "Best so far", search.best],
    ["Closest", search.closest],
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
    evaluationTable(
      search.plan,
      models,
      search.best?.test ? ["validation", "test"] : ["validation"],
    ),
    models.map(folder),
  );
}
