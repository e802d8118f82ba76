// All that was fixed when a search was launched.

import { strategyNamed } from "../../core/choices.js";
import { h } from "../../core/dom.js";
import { count, duration, metricName, settingName } from "../../core/format.js";
import { limitText, objectiveText, settingsOf } from "../../core/searches.js";
import { facts } from "../../parts/widgets.js";

const MOST_LISTED = 6;

function valuesText(list, range) {
  if (range) return `${range.low} to ${range.high}${range.log ? ", on a log scale" : ""}`;
  if (list.length === 1) return `fixed at ${list[0]}`;
  if (list.length <= MOST_LISTED || typeof list[0] !== "number") return list.join(", ");
  return `${count(list.length)} values, from ${list[0]} to ${list.at(-1)}`;
}

const assignments = (values) =>
  Object.entries(values)
    .map((pair) => pair.join("="))
    .join(", ");

const commandFacts = ({ target, version, line, sbatch }) => [
  ["Command", h("code", target)],
  ["Version", version],
  ["Folder", h("code", line.folder)],
  sbatch && ["SLURM", assignments(sbatch) || "its defaults"],
];

const versionsText = (versions) =>
  Object.entries(versions)
    .filter(([, version]) => version != null)
    .map(([name, version]) => `${name} ${String(version).slice(0, 8)}`)
    .join(", ");

export function planCard(plan) {
  const { training, runner, subject } = plan;
  const ranges = new Map(Object.entries(plan.ranges));
  const axes = (values, nameOf) =>
    Object.entries(values).map(([name, list]) => [
      nameOf(name),
      valuesText(list, ranges.get(name)),
    ]);
  const group = (title, ...rows) => h("div", h("h3", title), facts(...rows));
  return h(
    "details.card",
    h("summary", h("h2", "Settings"), h("span.hint", "The space, the budget and the recipe")),
    h(
      "div.thirds",
      h(
        "div.stack",
        group("Weights", ...axes(plan.space, metricName)),
        Object.keys(plan.params).length > 0 &&
          group("Other settings", ...axes(plan.params, String)),
      ),
      group(
        "Search",
        training && ["Dataset", training.dataset],
        training && ["Base", training.base],
        training && ["Versions", versionsText(training.versions)],
        ...(training?.own_rewards ?? []).map(({ name, version }) => [
          `Reward ${name}`,
          `version ${version}`,
        ]),
        plan.preview && ["Guided by the preview of", plan.preview.dataset],
        runner && ["Runner", `${runner.name}, version ${runner.version}`],
        ...(subject.kind === "command" ? commandFacts(subject) : []),
        "scale_free" in subject && ["Only ratios matter", subject.scale_free ? "yes" : "no"],
        ["Objective", plan.objective ? objectiveText(plan.objective) : "Score"],
        plan.require.length > 0 && ["Limits", plan.require.map(limitText).join(", ")],
        plan.front.length > 0 && ["Trade-off", plan.front.join(", ")],
        plan.baseline && [
          plan.raw_baseline ? "Baseline, raw" : "Baseline",
          assignments(plan.baseline),
        ],
        ["Seed", plan.seed],
        plan.parallel && ["Trials at once", plan.parallel],
        strategyNamed(plan.strategy).learns_from_earlier && [
          "Learns from the memo",
          plan.cold || plan.blend ? "no" : "yes",
        ],
        ["Most trials", plan.max_trials ? count(plan.max_trials) : "no limit"],
        ["Most runner time", plan.max_seconds ? duration(plan.max_seconds) : "no limit"],
        !plan.subject.recorded && ["Fresh seeds", plan.confirm ?? "none"],
      ),
      training &&
        group(
          "Recipe",
          ...Object.entries(settingsOf(plan)).map(([name, value]) => [
            settingName(name),
            String(value),
          ]),
        ),
    ),
  );
}
