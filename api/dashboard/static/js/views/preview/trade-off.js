// The predicted front of two metrics, with the present weights and real trials on it.

import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { linkWith, trialLink } from "../../core/router.js";
import { limitText } from "../../core/searches.js";
import { chart } from "../../parts/chart.js";
import { field, numberInput, select } from "../../parts/fields.js";
import * as ui from "../../parts/widgets.js";
import { metricTitle } from "./predicted.js";
import { keep, weightsLink } from "./setting.js";

const MOST_SEARCHES = 20;
const MOST_TRIALS = 200;

/** Each trial that the dataset's newest searches trained, once. */
export async function fetchTrials(trials, dataset) {
  const searches = (await get("/searches"))
    .filter(({ plan }) => plan.training?.dataset === dataset)
    .slice(0, MOST_SEARCHES);
  async function trainedIn({ id }) {
    const found = await get(`/searches/${id}/trials`, { status: "finished", limit: MOST_TRIALS });
    return found
      .filter(({ source, validation }) => validation && ["trained", "reused"].includes(source))
      .map((trial) => [trial.key, { ...trial, search: id }]);
  }
  await trials.sync(searches.map(({ revision }) => revision).join(), async () => [
    ...new Map((await Promise.all(searches.map(trainedIn))).flat()).values(),
  ]);
}

export function tradeOffCard(setting, metrics, point, survey, trials) {
  const { x, y, least } = setting;
  const kept = { onchange: ({ target }) => keep(linkWith({ [target.name]: target.value || null })) };
  const axis = (name, names) =>
    select(
      name,
      names.map((each) => [each, metricTitle(each)]),
      setting[name],
      { ...kept, ".value": setting[name] },
    );
  const bound = { ...kept, min: 0, step: "any", placeholder: "no limit", ".value": least ?? "" };
  const best = survey?.best && h("a.button", { href: weightsLink(survey.best.weights) }, "Use the best");
  return ui.card(
    "Trade-off",
    {
      hint: "A click on the front takes its weights, and one on a trained trial opens it.",
      tools: h("div.small", best),
    },
    h(
      "div.fields",
      field("Maximise", axis("y", metrics)),
      field("Against", axis("x", metrics.filter((name) => name !== y))),
      field("Which is at least", numberInput("least", bound)),
    ),
    plot(setting, point, survey, trials),
    survey && !survey.best && ui.notice("warn", "No weights are predicted to meet this limit."),
    h("p.muted", survey ? `The start has every weight at 1. ${survey.stakes?.text ?? ""}` : "Predicting the whole space…"),
  );
}

function plot({ x, y, least }, point, survey, trials) {
  const place = (metrics) => [metrics[x], metrics[y]];
  const front = survey?.front ?? [];
  const measured = trials.filter(({ validation }) => !place(validation).includes(null));
  const series = [
    {
      name: "Predicted front",
      colour: "blend",
      line: "linear",
      symbol: "ring",
      points: front.map(({ metrics }) => place(metrics)),
      links: front.map(({ weights }) => weightsLink(weights)),
    },
    {
      name: "Trained",
      colour: "series-1",
      symbol: "dot",
      points: measured.map(({ validation }) => place(validation)),
      labels: measured.map(({ search, number }) => `Trial ${number} of ${search}`),
      links: measured.map(({ search, number }) => trialLink(search, number)),
    },
    {
      name: "These weights, predicted",
      colour: "accent",
      symbol: "dot",
      size: 13,
      points: point ? [place(point.points[0].metrics)] : [],
    },
  ];
  const limit = limitText({ metric: metricTitle(x), relation: ">=", bound: least });
  const levels = least == null ? [] : [{ name: limit, x: least, dash: "dash" }];
  const [across, up] = [x, y].map(metricTitle);
  const label = `${up} against ${across}`;
  return chart({ label, x: across, y: up, series, levels, wholeX: false, fromZero: false });
}
