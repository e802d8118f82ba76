// What to do while there is no search.

import { h } from "../../core/dom.js";
import { card, prose } from "../../parts/widgets.js";

export function firstSteps({ datasets, bases }) {
  const ready = (assets) => assets.some((asset) => asset.status === "finished");
  const steps = [
    [ready(datasets), "Add a dataset", "X-rays and their reports.", "data add NAME PATH"],
    [
      ready(bases),
      "Pretrain a base",
      "The model that every trial starts from.",
      "pretrain DATASET --name BASE",
    ],
    [false, "Launch a search", "It finds the reward weights.", "search BASE"],
  ];
  const next = steps.findIndex(([isDone]) => !isDone);
  return card(
    "No searches yet",
    { hint: "Three steps lead to the first one, on this page or in a terminal." },
    h(
      "ol.steps",
      steps.map(([isDone, name, text, command], at) =>
        h(
          "li",
          { class: isDone && "done", "aria-current": at === next && "step" },
          h("b", name, isDone && h("span.unseen", " (done)")),
          h("span.muted", text),
          h("code", `rewardtune ${command}`),
        ),
      ),
    ),
    h(
      "p.muted",
      prose(
        "The command adds any path. This page adds only those inside `rewardtune serve --data-folder DIR`.",
      ),
    ),
    h("p.muted", prose("No data at hand? `rewardtune demo` does all three on synthetic X-rays.")),
  );
}
