// What several views need to say about a search.

import { capitalised, count, metricName } from "./format.js";

export const isActive = (work) => work.status === "queued" || work.status === "running";

export const titleOf = ({ name, id, plan }) =>
  name ?? `${isOneTrial(plan) ? "Training" : capitalised(plan.strategy)} ${id}`;

export const scoreName = (plan) => (plan.objective ? "Objective" : "Score");

export const objectiveText = (objective) =>
  Object.entries(objective)
    .map(([name, weight]) => `${weight} × ${metricName(name)}`)
    .join(" + ");

const isOneTrial = (plan) =>
  !plan.subject.recorded && Object.values(plan.space).every((values) => values.length === 1);

export function describe(plan) {
  const { title, recorded } = plan.subject;
  const subject = recorded ? `${title} of recorded scores` : title;
  if (isOneTrial(plan)) return `One trial of ${subject}`;
  return `${capitalised(plan.strategy)} on ${plan.blend ? "blends of " : ""}${subject}`;
}

export const settingsOf = ({ training }) => ({ ...training.recipe, ...training.decoding });

export const trialsDone = ({ cost }) => cost.trained + cost.reused + cost.blended + cost.failed;

export function progressText(search) {
  const done = trialsDone(search);
  const bounds = [search.fewest_trials, search.most_trials].map((n) => count(Math.max(n, done)));
  return `${count(done)} of ${[...new Set(bounds)].join("–")} trials`;
}
