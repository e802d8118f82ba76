// What launching or extending a search would cost.

import { post, Refused } from "../core/api.js";
import { h, render } from "../core/dom.js";
import { count, duration, plural, range } from "../core/format.js";
import { hasRanges, isExternal } from "../core/searches.js";
import { plainly } from "../core/wording.js";
import { budgetIn, hasBudget } from "./fields.js";
import { invalidIn, mark, refusalIn } from "./problems.js";
import { facts, figure, planTags, prose } from "./widgets.js";

export const TYPING_PAUSE_MS = 300;
// The memo and the bases change without a word to the page.
export const RECHECK_MS = 6000;

/** {estimate, problem}, either of which may be missing. */
export async function estimateFor(form, route, request) {
  try {
    const estimate = await post(`${route}/estimate`, request);
    return { estimate, problem: estimate.refusal && refusalIn(form, plainly(estimate.refusal)) };
  } catch (error) {
    if (!(error instanceof Refused) || error.status === 401) throw error;
    return { problem: refusalIn(form, error.message) };
  }
}

const bounds = (estimate, name, format) =>
  range(format(estimate[`fewest_${name}`]), format(estimate[`most_${name}`]));

function costFigures(estimate) {
  const { plan } = estimate;
  const basis = estimate.measured ? "this recipe's stored trials" : "the base's pretraining";
  return [
    figure(
      "New trainings",
      bounds(estimate, "trainings", count),
      isExternal(plan) ? "You run them." : "What the memo holds is not trained again.",
    ),
    !isExternal(plan) &&
      figure(
        "Expected time",
        bounds(estimate, "seconds", duration),
        estimate.seconds_per_training == null
          ? "Unknown until a trial has finished."
          : `Projected from ${basis}, on ${plural(estimate.workers, "worker")}.`,
      ),
  ];
}

export function estimateSummary(estimate) {
  const { plan } = estimate;
  return [
    costFigures(estimate),
    facts(
      [plan.blend ? "Trials, with blends" : "Trials", bounds(estimate, "trials", count)],
      !isExternal(plan) && ["One training", duration(estimate.seconds_per_training)],
      !hasRanges(plan) && ["Whole grid", plural(estimate.grid_size, "combination")],
    ),
    plan.readings.map((reading) => h("p.hint", prose(reading))),
    h("div.title", planTags(plan)),
  ];
}

/** For a form of budget fields that is sent to `route`. */
export const extensionCost = (route) =>
  h("extension-cost", { ".route": route, role: "status", "aria-label": "What it adds" });

class ExtensionCost extends HTMLElement {
  #timer;

  connectedCallback() {
    this.closest("form").addEventListener("input", () => {
      this.#say("Estimating…");
      this.#renewIn(TYPING_PAUSE_MS);
    });
    this.#renew();
  }

  disconnectedCallback() {
    clearTimeout(this.#timer);
  }

  #renewIn(ms) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#renew(), ms);
  }

  async #renew() {
    const [form, turn] = [this.closest("form"), this.#timer];
    const [data, fault] = [new FormData(form), invalidIn(form)];
    if (!fault && !hasBudget(data)) return this.#say("Fill in a field to see what it adds.");
    const unanswered = (error) => ({ problem: { text: error.message } });
    const { estimate, problem } = fault
      ? { problem: fault }
      : await estimateFor(form, this.route, budgetIn(data)).catch(unanswered);
    if (turn !== this.#timer || !this.isConnected) return;
    this.#renewIn(RECHECK_MS);
    mark(form, problem);
    if (estimate) render(this, costFigures(estimate));
    else this.#say(problem.control ? "No estimate for the form as it is." : problem.text);
  }

  #say(text) {
    render(this, h("p.muted", text));
  }
}

customElements.define("extension-cost", ExtensionCost);
