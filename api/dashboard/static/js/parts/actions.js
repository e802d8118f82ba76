// Steering and exporting searches.

import { getFileUrl, post } from "../core/api.js";
import { isActive } from "../core/searches.js";
import { actionButton, ask } from "./dialog.js";
import { budgetFields, budgetIn } from "./fields.js";
import { button } from "./widgets.js";

export function steeringButtons(search) {
  const steer = (label, route, title) =>
    actionButton(label, () => post(`/searches/${search.id}/${route}`), { title });
  if (isActive(search)) {
    return steer("Cancel", "cancel", "Finished trials stay in the memo, and you can resume.");
  }
  const { training, max_trials, max_seconds } = search.plan;
  const canGrow = Boolean(training || max_trials || max_seconds);
  return [
    search.status !== "finished" && steer("Resume", "resume"),
    search.status !== "failed" && search.cost.failed > 0 && steer("Retry failed", "retry"),
    search.status === "finished" && canGrow && button("Extend", () => askToExtend(search)),
  ];
}

export const askToExtend = (search) =>
  ask({
    title: "Extend this search",
    text: "Raise a budget or ask for a verdict. The search goes on, and repeats no trial.",
    fields: budgetFields(search.plan),
    verb: "Extend",
    submit: (data) => post(`/searches/${search.id}/extend`, budgetIn(data)),
  });

export const exportButtons = (fileName, path, query) =>
  ["csv", "json"].map((format) =>
    actionButton(`Export ${format.toUpperCase()}`, async () => {
      const href = await getFileUrl(path, { ...query, format });
      Object.assign(document.createElement("a"), {
        href,
        download: `${fileName}.${format}`,
      }).click();
      URL.revokeObjectURL(href);
    }),
  );
