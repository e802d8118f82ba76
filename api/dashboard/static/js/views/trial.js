// One trial: its scores, how its training went, and what it writes.

import { get, getPage } from "../core/api.js";
import { h } from "../core/dom.js";
import { decimal, duration } from "../core/format.js";
import { Remote } from "../core/remote.js";
import { address, linkWith, pageInAddress, searchLink } from "../core/router.js";
import { isExternal, scoreName, titleOf } from "../core/searches.js";
import { modelButtons } from "../parts/actions.js";
import { chart } from "../parts/chart.js";
import {
  baselineLevels,
  baselineModels,
  evaluationTable,
  reportedFacts,
} from "../parts/evaluations.js";
import * as ui from "../parts/widgets.js";
import { limitList, rawWeights } from "./search/answer.js";
import { tellButtons } from "./search/asked.js";
import { trialTags, valueText } from "./search/trials.js";
import { failureNotice, hasLog, logCard } from "./trial-log.js";
import { followedCard, reportsCard } from "./trial-reports.js";

const REPORTS_PER_PAGE = 6;

const isFollowing = () => address().query.has("study");
const mayHaveReports = ({ plan }, { status, stage }) =>
  plan.training && status === "finished" && stage !== "history";

export function trialView(id, number) {
  const path = `/searches/${id}`;
  const [remoteSearch, detail, log] = Array.from({ length: 3 }, () => new Remote());
  const [reports, followed] = [new Remote(), new Remote()];

  async function fetchDetail() {
    const [trial, { total }] = await Promise.all([
      get(`${path}/trials/${number}`),
      getPage(`${path}/trials`, { limit: 1 }),
    ]);
    return { trial, total };
  }

  async function load() {
    await remoteSearch.fetch(() => get(path));
    const search = remoteSearch.value;
    if (!search) return;
    await detail.sync(search.revision, fetchDetail);
    const trial = detail.value?.trial;
    if (!trial) return;
    if (hasLog(search, trial)) {
      // A log grows without a revision.
      const version = trial.status === "running" ? Symbol() : trial.revision;
      await log.sync(version, () => get(`${path}/trials/${number}/log`));
    }
    if (!mayHaveReports(search, trial)) return;
    // The best blends write their reports only as the search ends.
    const sync = (remote, query) =>
      remote.sync(`${query.offset} ${search.status}`, () =>
        getPage(`${path}/trials/${number}/reports`, query),
      );
    await Promise.all([
      sync(reports, pageInAddress("page", REPORTS_PER_PAGE)),
      isFollowing() && sync(followed, pageInAddress("study", 1)),
    ]);
  }

  function draw() {
    if (!detail.value) return ui.loading();
    const [search, { trial, total }] = [remoteSearch.value, detail.value];
    const running = search.running.find((each) => each.number === trial.number);
    const neighbour = (text, to, key) =>
      to >= 1 &&
      to <= total &&
      h("a.button", { key, href: linkWith({}, `${path}/trials/${to}`), ...ui.shortcut(key) }, text);
    return [
      ui.heading(
        [
          ["Searches", "#/"],
          [titleOf(search), searchLink(id)],
        ],
        `Trial ${trial.number}`,
        [
          trialTags(search, trial),
          search.plan.training?.synthetic && trial.stage !== "history" && ui.syntheticTag(),
        ],
        null,
        reports.value?.total > 0 && modelButtons(`${id}/${trial.number}`),
        isExternal(search.plan) && trial.stage !== "history" && tellButtons(search, trial),
        neighbour("Previous trial", trial.number - 1, "k"),
        neighbour("Next trial", trial.number + 1, "j"),
      ),
      trial.error && failureNotice(search, trial),
      isFollowing() &&
        (followed.value || !mayHaveReports(search, trial)) &&
        followedCard(followed.value?.items[0]),
      running &&
        trial.stage !== "blends" &&
        ui.card("In progress", {}, ui.activity(running.activity)),
      summaryCard(search, trial),
      hasLog(search, trial) && log.value?.text && logCard(log.value),
      trial.training && curves(search, trial.training),
      reports.value?.total > 0 && reportsCard(reports.value),
    ];
  }

  return { title: () => `Trial ${number}`, load, draw };
}

const HINT_OF_STAGE = {
  blends: "No model was trained on these weights: a mix of the experts stands in for one.",
  history:
    "Run elsewhere, and perhaps measured another way. It informs the search, and cannot win.",
};

function summaryCard(search, trial) {
  const { plan, baselines } = search;
  const [isBlend, isImported] = ["blends", "history"].map((stage) => trial.stage === stage);
  const models = [[isBlend ? "This blend" : "This trial", trial], ...baselineModels(baselines)];
  const paid = trial.source === "reused" && `This search paid ${duration(trial.seconds_paid)}`;
  return ui.card(
    isBlend ? "Blended combination" : "Weights",
    {
      class: isBlend && "blend",
      hint: HINT_OF_STAGE[trial.stage],
    },
    h(
      "div.answer",
      ui.tiles(trial.weights, valueText(trial)),
      h(
        "div.figures",
        ui.figure(scoreName(plan), decimal(trial.score)),
        trial.seconds > 0 && ui.figure("Runner time", duration(trial.seconds), paid),
        !plan.subject.recorded && !isImported && ui.figure("Seed", trial.seed),
        trial.training?.device && ui.figure("Device", trial.training.device),
      ),
    ),
    ui.paramTiles(trial.params, valueText(trial)),
    trial.status === "finished" && limitList(search, trial),
    trial.training &&
      (trial.params.scale_advantages ?? plan.training.recipe.scale_advantages) &&
      rawWeights(trial.training.raw_weights),
    trial.validation && evaluationTable(plan, models, ["validation"]),
    trial.reported && reportedFacts(trial.reported),
  );
}

function curves({ baselines, plan }, training) {
  const pointsOf = (curve) => curve.map(({ step, value }) => [step, value]);
  const rewards = pointsOf(training.reward_curve);
  const reward = chart({
    label: "Reward by step",
    x: "Step",
    y: "Reward",
    series: [
      { name: "Reward", colour: "edge", line: "linear", points: rewards },
      { name: "Moving mean", colour: "accent", line: "linear", points: movingMean(rewards) },
    ],
  });
  const scores = pointsOf(training.validation_curve);
  // Checkpoints are decoded greedily, so scores from a wider beam are no yardstick for them.
  const decodedAlike = baselines && plan.training.decoding.beam === 1;
  const validation = chart({
    label: "Validation Score by step",
    x: "Step",
    y: "Score",
    series: [
      { name: "Checkpoint", colour: "accent", line: "linear", symbol: "dot", points: scores },
    ],
    levels: decodedAlike
      ? baselineLevels(...baselineModels(baselines).map(([, model]) => model?.validation.score))
      : [],
  });
  const rewardCard = ui.card("Reward", { hint: "Of the reports sampled in training." }, reward);
  if (scores.length === 0) return rewardCard;
  return h(
    "div.halves",
    rewardCard,
    ui.card("Validation", { hint: "At each checkpoint, with beam 1." }, validation),
  );
}

function movingMean(points) {
  const reach = Math.ceil(points.length / 10);
  return points.map(([step], at) => {
    const near = points.slice(Math.max(0, at - reach), at + reach + 1);
    return [step, near.reduce((sum, [, value]) => sum + value, 0) / near.length];
  });
}
