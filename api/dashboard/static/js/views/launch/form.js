// The launch form's fields, and the request that they make.

import { choices, rewardNamed, strategyNamed } from "../../core/choices.js";
import { h } from "../../core/dom.js";
import { capitalised, metricName } from "../../core/format.js";
import { settingsOf } from "../../core/searches.js";
import * as fields from "../../parts/fields.js";
import { card, column, table } from "../../parts/widgets.js";

const { choice, field, numberIn, numberInput, select, textIn } = fields;

// No base's name has a slash.
const RUNNER = "runner/";
const WEIGHT = { min: 1, max: 100 };

/** `data` is what the form holds now, and `plan` the server's last reading of it. */
export function launchFields({ bases, runners, schemas }, data, plan) {
  const subjects = [
    ...bases.map(({ name }) => [name]),
    ...runners.map(({ name }) => [RUNNER + name, `${name} (your own trainer)`]),
  ];
  const subject = data.get("base") ?? subjects[0][0];
  const runner = runners.find(({ name }) => RUNNER + name === subject);
  const strategy = data.get("strategy");
  const defaultTrials =
    plan?.strategy === strategy && !textIn(data, "max_trials") && plan.max_trials;
  return [
    card(
      "Model and strategy",
      {},
      h(
        "div.fields",
        field(runners.length > 0 ? "Base or runner" : "Base", select("base", subjects)),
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
      choice(
        "Search on blends",
        "Train one expert per metric, score combinations by mixing the experts, and train only the best few.",
        { name: "blend", disabled: Boolean(runner) },
      ),
      choice(
        "Start cold",
        "Ignore what the memo already holds, as a fair comparison needs.",
        {
          name: "cold",
          disabled: !strategyNamed(strategy)?.learns_from_earlier,
        },
      ),
    ),
    card(
      "Weights and objective",
      {
        hint: runner
          ? "Leave the objective empty to maximise the score that your trainer returns."
          : "Leave the objective empty to maximise the Score, the sum of all seven on validation.",
      },
      metricsTable(data, runner?.rewards ?? choices.rewards.map(({ name }) => name)),
      h(
        "div.fields",
        field("Largest weight", numberInput("max_weight", { ...WEIGHT, value: 5, required: true })),
        choice("Allow zero", "A searched metric may drop out of the reward.", {
          name: "allow_zero",
        }),
      ),
    ),
    card(
      "Budget and verdict",
      {},
      h("div.fields", fields.budgetFields(null, defaultTrials || null)),
    ),
    plan?.training &&
      !runner &&
      h(
        "details.card",
        h("summary", h("h2", "Recipe"), h("span.hint", "Override the base's preset")),
        h(
          "div.fields.many",
          Object.entries(settingsOf(plan)).map(([key, value]) =>
            settingField(key, value, schemas[key]),
          ),
        ),
      ),
  ];
}

function metricsTable(data, metrics) {
  const row = (name, cell) =>
    h(
      "tr",
      h("th", { scope: "row" }, name),
      metrics.map((key) => h("td", { key }, cell(key, metricName(key)))),
    );
  const roles = [
    ["search", "search"],
    ["fixed", "fix"],
    ["off", "off"],
  ];
  return table(
    "weights",
    h(
      "tr",
      h("td"),
      metrics.map((key) => column(metricName(key))),
    ),
    h(
      "tbody.inputs",
      row("Weight", (key, name) =>
        select(`role.${key}`, roles, rewardNamed(key)?.default === false ? "off" : "search", {
          "aria-label": `Weight of ${name}`,
        }),
      ),
      row("Fixed at", (key, name) =>
        numberInput(`fixed.${key}`, {
          ...WEIGHT,
          value: 1,
          required: true,
          disabled: data.get(`role.${key}`) !== "fixed",
          "aria-label": `Fixed value of ${name}`,
        }),
      ),
      row("Objective", (key, name) =>
        numberInput(`objective.${key}`, { step: "any", "aria-label": `${name} in the objective` }),
      ),
    ),
  );
}

function settingField(key, value, schema) {
  const name = `recipe.${key}`;
  if (typeof value === "number") {
    const step = schema.type === "integer" ? 1 : "any";
    return field(key, numberInput(name, { step, min: 0, placeholder: value }));
  }
  const options = schema.type === "boolean" ? ["true", "false"] : schema.enum;
  return field(
    key,
    options
      ? select(name, [["", "as the preset"], ...options])
      : h("input", { name, placeholder: value }),
  );
}

/** Either {request}, or {problem} for what there is no need to ask the server about. */
export function requestIn(form) {
  const invalid = form.querySelector("input:invalid");
  if (invalid) {
    const label = invalid.ariaLabel ?? invalid.labels[0].textContent;
    return { problem: `${label}: ${invalid.validationMessage}` };
  }
  const data = new FormData(form);
  const group = (prefix, read) =>
    Object.fromEntries(
      [...data.keys()]
        .filter((name) => name.startsWith(prefix) && textIn(data, name))
        .map((name) => [name.slice(prefix.length), read(data, name)]),
    );
  const roles = group("role.", textIn);
  const metrics = Object.keys(roles).filter((metric) => roles[metric] !== "off");
  const fixed = group("fixed.", numberIn);
  const objective = group("objective.", numberIn);
  if (metrics.length === 0) return { problem: "Choose at least one metric to weigh." };
  const subject = data.get("base");
  const request = {
    name: textIn(data, "name"),
    ...(subject.startsWith(RUNNER) ? { runner: subject.slice(RUNNER.length) } : { base: subject }),
    strategy: data.get("strategy"),
    seed: numberIn(data, "seed"),
    blend: data.has("blend"),
    cold: data.has("cold"),
    metrics,
    fixed,
    max_weight: numberIn(data, "max_weight"),
    allow_zero: data.has("allow_zero"),
    objective: Object.keys(objective).length > 0 ? objective : undefined,
    recipe: group("recipe.", settingIn),
    ...fields.budgetIn(data),
  };
  return { request };
}

function settingIn(data, name) {
  const text = textIn(data, name);
  if (text === "true" || text === "false") return text === "true";
  return Number.isNaN(Number(text)) ? text : Number(text);
}
