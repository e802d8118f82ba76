// The launch form's cards. What a first search needs is open, and the rest is folded.

import { choices, strategyNamed } from "../../core/choices.js";
import { h } from "../../core/dom.js";
import { capitalised, settingName } from "../../core/format.js";
import { settingsOf } from "../../core/searches.js";
import * as fields from "../../parts/fields.js";
import { button, card } from "../../parts/widgets.js";
import { goalCard } from "./goal.js";
import { folded } from "./rows.js";
import { baselineCard, paramsCard, weightsCard } from "./space.js";
import { subjectsIn } from "./subject.js";

const { choice, field, numberInput, select, textIn } = fields;

/**
 * `state` has the server's `offer`, the `data` that the form holds now, its `subject` and its
 * `draft`, and the `plan` that was the server's last reading of it.
 */
export function launchFields(state) {
  const { kind } = state.subject;
  return [
    strategyCard(state),
    kind === "table" ? tableCard(state) : weightsCard(state),
    budgetCard(state),
    kind !== "table" && paramsCard(state),
    goalCard(state),
    baselineCard(state),
    historyCard(state),
    kind === "base" && state.plan?.training && recipeCard(state),
  ];
}

function strategyCard({ offer, data, subject }) {
  const subjects = subjectsIn(offer).map(({ value, title }) => [value, title]);
  return card(
    "Model and strategy",
    {},
    h(
      "div.fields",
      field("Base or runner", select("base", subjects, null, { "data-field": "base runner" })),
      field("Name", fields.nameInput({ placeholder: "optional" })),
      field("Seed", numberInput("seed", { min: 0, max: 999_999, placeholder: 0 })),
    ),
    h(
      "div.fields.options",
      { role: "radiogroup", "aria-label": "Strategy" },
      choices.strategies.map(({ name: value, summary, default: checked }) =>
        choice(capitalised(value), summary, { type: "radio", name: "strategy", value, checked }),
      ),
    ),
    subject.kind === "base" &&
      choice(
        "Search on blends",
        "Train one expert per metric, score combinations by mixing the experts, and train only the best few.",
        { name: "blend" },
      ),
    (subject.kind === "base" || offer.datasets.length > 0) &&
      choice(
        "Guide by the preview",
        "Start from what the dataset alone predicts of each combination, and train only a few.",
        { name: "preview" },
      ),
    data.has("preview") &&
      subject.kind !== "base" &&
      h(
        "div.fields",
        { key: "dataset" },
        field(
          "Dataset",
          select(
            "dataset",
            offer.datasets.map(({ name }) => name),
          ),
          "The one that your trainer uses.",
        ),
      ),
    subject.kind !== "external" &&
      choice("Start cold", "Ignore what the memo already holds, as a fair comparison needs.", {
        name: "cold",
        disabled: !strategyNamed(data.get("strategy"))?.learns_from_earlier,
      }),
  );
}

function budgetCard({ data, subject, plan }) {
  const isDefault = plan?.strategy === data.get("strategy") && !textIn(data, "max_trials");
  const parallel = numberInput("parallel", { min: 1, max: 256, placeholder: "as it fits" });
  return card(
    "Budget and verdict",
    {},
    h(
      "div.fields.budget",
      fields.budgetFields(subject.kind, null, (isDefault && plan.max_trials) || null),
      subject.kind !== "table" && field("Trials at once", parallel, "The most that run together."),
    ),
  );
}

function fileField(data, name, label, hint, props) {
  function remove({ target }) {
    const input = target.form.elements[name];
    input.value = "";
    input.dispatchEvent(new Event("input", { bubbles: true }));
    input.focus();
  }
  const input = h("input", { type: "file", name, accept: ".csv,.tsv,.txt", ...props });
  return [
    field(label, input, hint),
    data.get(name)?.name && h("div.small", button("Remove the file", remove)),
  ];
}

const EXPORTS = "Exports of Optuna, W&B, Ray Tune and rewardtune load as they are.";

const tableCard = ({ data }) =>
  card(
    "Table",
    {},
    fileField(data, "table", "Table file", `CSV with a row for every combination. ${EXPORTS}`, {
      required: true,
    }),
    field(
      "Weight columns",
      h("input", { name: "metrics", placeholder: "found by their names and values" }),
      "Only if the wrong ones are found. Separate them with commas.",
    ),
  );

const historyCard = ({ data }) =>
  folded(
    "Earlier runs",
    "Made elsewhere, for guided to learn from",
    fileField(
      data,
      "history",
      "History file",
      `CSV with a row per run, a column per weight or setting, and any metrics. ${EXPORTS}`,
    ),
  );

const recipeCard = ({ offer, plan }) =>
  folded(
    "Recipe",
    "Override the base's preset",
    h(
      "div.fields.many",
      Object.entries(settingsOf(plan)).map(([key, value]) =>
        settingField(key, value, offer.settings.schemas[key]),
      ),
    ),
  );

function settingField(key, value, schema) {
  const name = `recipe.${key}`;
  const label = settingName(key);
  if (typeof value === "number") {
    const step = schema.type === "integer" ? 1 : "any";
    return field(label, numberInput(name, { step, min: 0, placeholder: value }));
  }
  const options = schema.type === "boolean" ? ["true", "false"] : schema.enum;
  return field(
    label,
    options
      ? select(name, [["", "as the preset"], ...options])
      : h("input", { name, placeholder: value }),
  );
}
