// Form fields. They keep their own state, and are read when it is needed.

import { h } from "../core/dom.js";

export const field = (label, control, hint) =>
  h("div.field", { key: label }, h("label", h("span", label), control), hint && h("p.hint", hint));

export const numberInput = (name, props) => h("input", { type: "number", name, ...props });

export const nameInput = (props) => h("input", { name: "name", maxlength: 100, ...props });

/** Each option is a value, or [value, text]. */
export const select = (name, options, chosen, props) =>
  h(
    "select",
    { name, ...props },
    options.map((option) => {
      const [value, text = value] = [option].flat();
      return h("option", { key: value, value, selected: value === chosen }, text);
    }),
  );

export const choice = (label, hint, props) =>
  h(
    "label.choice",
    { key: label },
    h("input", { type: "checkbox", ...props }),
    h("span", h("b", label), hint && h("span.hint", hint)),
  );

/** Undefined for an empty field, which JSON leaves out, so that the server's default holds. */
export const textIn = (data, name) => data.get(name)?.trim() || undefined;
export const numberIn = (data, name) => textIn(data, name) && Number(data.get(name));

/** A number or a truth value if it reads as one, else the text. */
export function valueIn(data, name) {
  const text = textIn(data, name);
  if (text === "true" || text === "false") return text === "true";
  return Number.isNaN(Number(text)) ? text : Number(text);
}

/** The fields of a budget, for a `kind` of subject. `plan` is that of a search to extend. */
export function budgetFields(kind, plan, defaultTrials) {
  // A search that had no limit gains nothing from one.
  const offers = (name) => !plan || Boolean(plan[name]);
  const limit = (value) => (value ? `now ${Number(value.toPrecision(6))}` : "no limit");
  return [
    offers("max_trials") &&
      field(
        "Most trials",
        numberInput("max_trials", {
          min: (plan?.max_trials ?? 0) + 1,
          max: 1e9,
          placeholder: defaultTrials ?? limit(plan?.max_trials),
        }),
        "Combinations to score, reused ones too.",
      ),
    offers("max_seconds") &&
      kind !== "external" &&
      field(
        "Most minutes",
        numberInput("max_minutes", {
          "data-field": "max_seconds",
          min: (plan?.max_seconds ?? 0) / 60 + 0.001,
          step: "any",
          placeholder: limit(plan?.max_seconds / 60),
        }),
        "Runner time, summed over workers.",
      ),
    kind !== "table" &&
      field(
        "Fresh seeds",
        numberInput("confirm", {
          min: (plan?.confirm ?? 1) + 1,
          max: 100,
          placeholder: plan?.confirm ? limit(plan.confirm) : "none",
        }),
        "Retrain the winner and the baseline with up to so many, for a verdict on the gain. Try 5.",
      ),
  ];
}

export function budgetIn(data) {
  const minutes = numberIn(data, "max_minutes");
  return {
    max_trials: numberIn(data, "max_trials"),
    max_seconds: minutes && minutes * 60,
    confirm: numberIn(data, "confirm"),
  };
}

export const hasBudget = (data) => Object.values(budgetIn(data)).some(Boolean);
