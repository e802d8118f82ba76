// Why a trial failed, and what it has printed.

import { post } from "../core/api.js";
import { h } from "../core/dom.js";
import { plural } from "../core/format.js";
import { isExternal, isUnderWay } from "../core/searches.js";
import { actionButton } from "../parts/dialog.js";
import { card, notice } from "../parts/widgets.js";

/** Built-in training prints nothing but the traceback of a failure. */
export const hasLog = ({ plan }, trial) =>
  trial.stage !== "history" &&
  (plan.training ? trial.status === "failed" : !plan.subject.recorded && !isExternal(plan));

export const failureNotice = (search, trial) =>
  notice(
    "bad",
    h("b", "The trial failed."),
    h("p.cause", trial.error),
    !isExternal(search.plan) && trial.stage !== "history" && h("div.title.small", retry(search)),
  );

function retry(search) {
  if (search.outdated) return h("span.hint", search.outdated);
  if (isUnderWay(search)) return h("span.hint", "You can retry it once the search has ended.");
  const trials = plural(search.cost.failed, "failed trial");
  return [
    actionButton("Retry", () => post(`/searches/${search.id}/retry`)),
    h("span.hint", `Runs the search's ${trials} again, and lets the strategy decide anew.`),
  ];
}

export const logCard = ({ text, is_whole }) =>
  card(
    "Log",
    { hint: !is_whole && "Only its end is shown." },
    // A reversed column stays at its end as it grows, unless the reader has scrolled away.
    h("div.log", { tabindex: 0, role: "group", "aria-label": "The log's text" }, h("pre", text)),
  );
