// All that was fixed when a search was launched.

import { strategyNamed } from "../../core/choices.js";
import { h } from "../../core/dom.js";
import { count, duration, metricName } from "../../core/format.js";
import { objectiveText, settingsOf } from "../../core/searches.js";
import { facts } from "../../parts/widgets.js";

function values(list) {
  if (list.length === 1) return `fixed at ${list[0]}`;
  return `${count(list.length)} values, from ${list[0]} to ${list.at(-1)}`;
}

const versionsText = (versions) =>
  Object.entries(versions)
    .filter(([, version]) => version != null)
    .map(([name, version]) => `${name} ${String(version).slice(0, 8)}`)
    .join(", ");

export function planCard(plan) {
  const { training, runner } = plan;
  const group = (title, ...rows) => h("div", h("h3", title), facts(...rows));
  return h(
    "details.card",
    h("summary", h("h2", "Settings"), h("span.hint", "The space, the budget and the recipe")),
    h(
      "div.thirds",
      group(
        "Space",
        ...Object.entries(plan.space).map(([name, list]) => [metricName(name), values(list)]),
      ),
      group(
        "Search",
        training && ["Dataset", training.dataset],
        training && ["Base", training.base],
        training && ["Versions", versionsText(training.versions)],
        runner && ["Runner", `${runner.name}, version ${runner.version}`],
        runner && ["Only ratios matter", runner.scale_free ? "yes" : "no"],
        ["Objective", plan.objective ? objectiveText(plan.objective) : "Score"],
        ["Seed", plan.seed],
        strategyNamed(plan.strategy).learns_from_earlier &&
          ["Learns from the memo", plan.cold || plan.blend ? "no" : "yes"],
        ["Most trials", plan.max_trials ? count(plan.max_trials) : "no limit"],
        ["Most runner time", plan.max_seconds ? duration(plan.max_seconds) : "no limit"],
        !plan.subject.recorded && ["Fresh seeds", plan.confirm ?? "none"],
      ),
      training &&
        group(
          "Recipe",
          ...Object.entries(settingsOf(plan)).map(([name, value]) => [name, String(value)]),
        ),
    ),
  );
}
