// One search: its answer and cost first, then how it got there.

import { get, getPage } from "../../core/api.js";
import { strategyNamed } from "../../core/choices.js";
import { h } from "../../core/dom.js";
import { duration, moment } from "../../core/format.js";
import { LivePage, Remote } from "../../core/remote.js";
import { compareLink, pageInAddress, trialLink } from "../../core/router.js";
import {
  describe,
  isActive,
  isExternal,
  progressText,
  titleOf,
  trialsDone,
} from "../../core/searches.js";
import { exportButtons, reportButton, steeringButtons } from "../../parts/actions.js";
import { housekeepingButtons } from "../../parts/housekeeping.js";
import * as ui from "../../parts/widgets.js";
import { answerCard, blendCard, costCard, hasNoSoundWinner, modelsCard } from "./answer.js";
import { askedCard } from "./asked.js";
import { curveCard } from "./curve.js";
import { effectsCard } from "./effects.js";
import { frontCard } from "./front.js";
import { planCard } from "./plan.js";
import { predictionsCard } from "./predictions.js";
import { roundsCard } from "./rounds.js";
import { trialQuery, trialsCard } from "./trials.js";

const ROUNDS_PER_PAGE = 18;

export function searchView(id) {
  const path = `/searches/${id}`;
  const [remote, analysis, rounds, asked] = Array.from({ length: 4 }, () => new Remote());
  const trials = new LivePage(`${path}/trials`, "number");

  async function load() {
    await remote.fetch(() => get(path));
    const search = remote.value;
    if (!search) return;
    const roundQuery = pageInAddress("rounds", ROUNDS_PER_PAGE);
    // A retry can change the scores between two polls, and leave the count as it was.
    const counts = `${trialsDone(search)} ${search.cost.failed} ${search.status}`;
    // So can a result that is corrected.
    const progress = isExternal(search.plan) ? search.revision : counts;
    await Promise.all([
      trials.follow(trialQuery(search), search.revision),
      isExternal(search.plan) &&
        asked.sync(search.revision, () =>
          getPage(`${path}/trials`, { status: "running", limit: 1000 }),
        ),
      (analysis.isRested || !isActive(search)) &&
        analysis.sync(progress, () => get(`${path}/analysis`)),
      // A grid decides nothing, and its rounds only repeat its trials.
      !strategyNamed(search.plan.strategy).exhaustive &&
        rounds.sync(`${search.revision} ${roundQuery.offset}`, () =>
          getPage(`${path}/rounds`, roundQuery),
        ),
    ]);
  }

  function draw() {
    const search = remote.value;
    if (!search) return ui.loading();
    return [
      ui.heading(
        [["Searches", "#/"]],
        titleOf(search),
        [ui.status(search.status), ui.planTags(search.plan)],
        [`${describe(search.plan)} · ${moment(search.created_at)} · `, h("code", id)],
        steeringButtons(search),
        h("a.button", { href: compareLink([id]) }, "Compare"),
        reportButton(search),
        exportButtons(`search-${id}`, `${path}/export`),
        housekeepingButtons("search", search, { afterDeleting: () => location.replace("#/") }),
      ),
      hasNoSoundWinner(search) && ui.notice("bad", ui.prose(search.notes[0])),
      search.error && ui.notice("bad", h("b", "The search failed."), h("p.cause", search.error)),
      search.outdated && search.outdated !== search.error && ui.notice("warn", search.outdated),
      isActive(search) && runningCard(search),
      asked.value &&
        (search.status === "waiting" || asked.value.total > 0) &&
        askedCard(search, asked.value),
      h("div.lead", answerCard(search), costCard(search)),
      search.best_blend && blendCard(search),
      search.plan.front.length > 0 && frontCard(search, analysis.value),
      h(
        "div.halves",
        curveCard(search, analysis.value, trials.value),
        effectsCard(search, analysis.value),
      ),
      search.preview && predictionsCard(search),
      rounds.value?.total > 0 && roundsCard(search, rounds.value),
      search.baselines && modelsCard(search),
      trials.value?.total > 0 && trialsCard(search, trials.value),
      planCard(search.plan),
    ];
  }

  return { title: () => (remote.value ? titleOf(remote.value) : "Search"), load, draw };
}

/** Blends cost far less than trainings, so a search on them has no one pace to go by. */
function timeLeft(search) {
  const { cost, plan, running, most_trials } = search;
  if (plan.blend || plan.max_seconds || cost.trained === 0 || running.length === 0) return null;
  const turns = Math.ceil((most_trials - trialsDone(search)) / running.length);
  return ` · up to about ${duration((turns * cost.seconds) / cost.trained)} left at this pace`;
}

function runningCard(search) {
  const item = (trial) =>
    h(
      "li",
      { key: trial.number },
      h("a", { href: trialLink(search.id, trial.number) }, `Trial ${trial.number}`),
      h("div", ui.combination(trial)),
      trial.stage === "blends" ? h("span", ui.blendTag()) : ui.activity(trial.activity),
    );
  return ui.card(
    "In progress",
    { tools: h("span.muted", progressText(search), timeLeft(search)) },
    ui.progressBar("Trials done", trialsDone(search), search.most_trials),
    search.running.length > 0
      ? h("ul.at-work", search.running.map(item))
      : h("p.muted", "No trial is running: the search is starting, deciding, or waiting its turn."),
  );
}
