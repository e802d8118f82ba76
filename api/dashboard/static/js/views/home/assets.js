// Datasets and bases: what there is, and its progress.

import { post } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, decimal, plural, signed } from "../../core/format.js";
import { previewLink } from "../../core/router.js";
import { isActive } from "../../core/searches.js";
import { actionButton } from "../../parts/dialog.js";
import { housekeepingButtons, routeOf } from "../../parts/housekeeping.js";
import { activity, button, card, prose, status, syntheticTag } from "../../parts/widgets.js";
import { askForBase, askForDataset } from "./asset-dialogs.js";

export function datasetsCard({ shown, none }, reload) {
  const add = () => askForDataset(reload);
  const item = (dataset) =>
    assetItem("dataset", dataset, dataset.synthetic, reload, ({ studies, ...rest }) => [
      `${count(studies.train)} training, ${count(studies.val)} validation and ${count(studies.test)} test studies`,
      plural(rest.vocabulary, "word"),
      ...importFacts(rest.report, studies),
      `a constant report scores ${decimal(rest.constant_report.validation.score)}`,
      ...(rest.retrieval ? [`retrieval scores ${decimal(rest.retrieval.validation.score)}`] : []),
    ]);
  return card(
    "Datasets",
    { tools: h("div.small", button("Add a dataset", add)) },
    list(shown.datasets.map(item), none),
  );
}

const importFacts = ({ left_out, reports_in_training }, studies) => [
  ...Object.entries(left_out).map(([reason, number]) => `${count(number)} left out (${reason})`),
  `${count(reports_in_training.test)} of ${count(studies.test)} test reports are also in training`,
];

export function basesCard({ datasets, shown, none }, reload) {
  const ready = datasets.filter((dataset) => dataset.status === "finished");
  const pretrain = () => askForBase(ready, reload);
  const item = (base) => {
    const isSynthetic = datasets.find((dataset) => dataset.name === base.dataset)?.synthetic;
    return assetItem("base", base, isSynthetic, reload, ({ settings, summary, validation }) => [
      `${settings.model} on ${base.dataset}`,
      plural(summary.parameters, "parameter"),
      `Score ${decimal(validation.score)}`,
      `image gain ${signed(validation.image_gain, 3)}`,
    ]);
  };
  const tools = h(
    "div.small",
    button("Pretrain a base", pretrain, { disabled: ready.length === 0 }),
  );
  return card("Bases", { tools }, list(shown.bases.map(item), none));
}

const list = (items, none) => (items.length ? h("ul.assets", items) : h("p.muted", none));

function assetItem(kind, asset, isSynthetic, reload, summary) {
  const steer = (label, route) =>
    actionButton(label, () => post(`${routeOf(kind, asset)}/${route}`).then(reload));
  const hasPreview = kind === "dataset" && asset.status === "finished";
  const isHalted = asset.status === "cancelled" || asset.status === "failed";
  return h(
    "li",
    { key: asset.name },
    h(
      "div.title",
      h("b", asset.name),
      isSynthetic && syntheticTag(),
      h(
        "div.actions.small",
        status(asset.status),
        hasPreview && h("a.button", { href: previewLink(asset.name) }, "Preview"),
        isActive(asset) ? steer("Cancel", "cancel") : isHalted && steer("Resume", "resume"),
        h(
          "div.actions.housekeeping",
          housekeepingButtons(kind, asset, { afterRenaming: reload, afterDeleting: reload }),
        ),
      ),
    ),
    asset.status === "running" && activity(asset.activity),
    asset.status === "finished" && h("p.hint", summary(asset).join(" · ")),
    asset.error && h("p.cause", prose(asset.error)),
  );
}
