// Datasets and bases: what there is, and its progress.

import { post } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, decimal, plural, signed } from "../../core/format.js";
import { previewLink } from "../../core/router.js";
import { isActive } from "../../core/searches.js";
import { actionButton } from "../../parts/dialog.js";
import { activity, button, card, status, syntheticTag } from "../../parts/widgets.js";
import { askForBase, askForDataset } from "./asset-dialogs.js";

export function datasetsCard(datasets, reload) {
  const add = () => askForDataset(reload);
  const item = (dataset) =>
    assetItem("datasets", dataset, dataset.synthetic, reload, ({ studies, ...rest }) => [
      `${count(studies.train)} training, ${count(studies.val)} validation and ${count(studies.test)} test studies`,
      plural(rest.vocabulary, "word"),
      ...importFacts(rest.report, studies),
      `a constant report scores ${decimal(rest.constant_report.validation.score)}`,
      ...(rest.retrieval ? [`retrieval scores ${decimal(rest.retrieval.validation.score)}`] : []),
    ]);
  return card(
    "Datasets",
    { tools: h("div.small", button("Add a dataset", add)) },
    list(datasets.map(item)),
  );
}

const importFacts = ({ left_out, reports_in_training }, studies) => [
  ...Object.entries(left_out).map(([reason, number]) => `${count(number)} left out (${reason})`),
  `${count(reports_in_training.test)} of ${count(studies.test)} test reports are also in training`,
];

export function basesCard(bases, datasets, reload) {
  const ready = datasets.filter((dataset) => dataset.status === "finished");
  const pretrain = () => askForBase(ready, reload);
  const item = (base) => {
    const isSynthetic = datasets.find((dataset) => dataset.name === base.dataset)?.synthetic;
    return assetItem("bases", base, isSynthetic, reload, ({ settings, summary, validation }) => [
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
  return card("Bases", { tools }, list(bases.map(item)));
}

const list = (items) => (items.length ? h("ul.assets", items) : h("p.muted", "None yet."));

function assetItem(route, asset, isSynthetic, reload, summary) {
  const cancel = () => post(`/${route}/${encodeURIComponent(asset.name)}/cancel`).then(reload);
  const hasPreview = route === "datasets" && asset.status === "finished";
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
        isActive(asset) && actionButton("Cancel", cancel),
      ),
    ),
    asset.status === "running" && activity(asset.activity),
    asset.status === "finished" && h("p.hint", summary(asset).join(" · ")),
    asset.error && h("p.cause", asset.error),
  );
}
