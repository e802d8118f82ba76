// What to do while there is no search.

import { h } from "../../core/dom.js";
import { card, prose } from "../../parts/widgets.js";

export function firstSteps({ datasets, bases }) {
  const ready = (assets) => assets.some((asset) => asset.status === "finished");
  const steps = [
    [ready(datasets), "Add a dataset", "X-rays and their reports."],
    [ready(bases), "Pretrain a base", "The model that every trial starts from."],
    [false, "Launch a search", "It finds the reward weights."],
  ];
  const next = steps.findIndex(([isDone]) => !isDone);
  return card(
    "No searches yet",
    { hint: "Three steps lead to the first one, each with its button on this page." },
    h(
      "ol.steps",
      steps.map(([isDone, name, text], at) =>
        h(
          "li",
          { class: isDone && "done", "aria-current": at === next && "step" },
          h("b", name, isDone && h("span.unseen", " (done)")),
          h("span.muted", text),
        ),
      ),
    ),
    h("p.muted", prose("No data at hand? `rewardtune demo` does all three on synthetic X-rays.")),
  );
}
