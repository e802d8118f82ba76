// Steering and exporting searches.

import { getFileUrl, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { generateLink } from "../core/router.js";
import { isUnderWay } from "../core/searches.js";
import { actionButton, ask } from "./dialog.js";
import { extensionCost } from "./estimate.js";
import { budgetFields, budgetIn, hasBudget } from "./fields.js";
import { pairedTestButton } from "./paired-test.js";
import { button } from "./widgets.js";

export function steeringButtons(search) {
  const steer = (label, route, title) =>
    actionButton(label, () => post(`/searches/${search.id}/${route}`), { title });
  if (isUnderWay(search)) {
    return steer("Cancel", "cancel", "Finished trials stay in the memo, and you can resume.");
  }
  if (search.outdated) return null;
  const { subject, max_trials, max_seconds } = search.plan;
  const canGrow = Boolean(!subject.recorded || max_trials || max_seconds);
  return [
    search.status !== "finished" && steer("Resume", "resume"),
    search.status !== "failed" && search.cost.failed > 0 && steer("Retry failed", "retry"),
    search.answer_budget && canGrow && button("Extend", () => askToExtend(search)),
  ];
}

export function askToExtend({ id, plan, answer_budget }) {
  const route = `/searches/${id}/extend`;
  ask({
    title: "Extend this search",
    text: "Raise a budget or ask for a verdict. The search goes on, and repeats no trial.",
    fields: [budgetFields(plan.subject.kind, { ...plan, ...answer_budget }), extensionCost(route)],
    verb: "Extend",
    submit(data) {
      if (!hasBudget(data)) throw new Error("Fill in at least one field.");
      return post(route, budgetIn(data));
    },
  });
}

const downloadButton = (label, fileName, path, query) =>
  actionButton(label, async () => saveAs(await getFileUrl(path, query), fileName));

/** `href` is a blob's, and is revoked. */
export function saveAs(href, fileName) {
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}

export const exportButtons = (fileName, path, query) =>
  ["csv", "json"].map((format) =>
    downloadButton(`Export ${format.toUpperCase()}`, `${fileName}.${format}`, path, {
      ...query,
      format,
    }),
  );

export const reportButton = ({ id }) =>
  downloadButton("Report for a paper", `report-${id}.zip`, `/searches/${id}/report`);

/** `model` is a search's id for its winner, or `id/number` for one of its trials. */
export const modelButtons = (model) => [
  h("a.button", { href: generateLink(model) }, "Try on an X-ray"),
  pairedTestButton(model),
  downloadButton("Download model", `model-${model.replace("/", "-")}.zip`, "/export", { model }),
];
