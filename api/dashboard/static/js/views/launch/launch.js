// Launching a search, with its cost shown first.

import { getEvery, getSchemas, post } from "../../core/api.js";
import { choices, strategyNamed } from "../../core/choices.js";
import { h } from "../../core/dom.js";
import { Remote } from "../../core/remote.js";
import { searchLink } from "../../core/router.js";
import { redraw, refresh } from "../../core/signals.js";
import { estimateFor, estimateSummary, RECHECK_MS, TYPING_PAUSE_MS } from "../../parts/estimate.js";
import { attempt, goTo, labelOf, mark } from "../../parts/problems.js";
import { button, card, heading, loading, notice } from "../../parts/widgets.js";
import { Draft } from "./draft.js";
import { launchFields } from "./form.js";
import { requestIn } from "./request.js";
import { subjectIn } from "./subject.js";

// These outlive the view, so that Back finds the form as it was left.
const draft = new Draft();
let plan = null;

/** Like the choices, fixed while the server runs. Listing the runners imports each of them. */
async function fetchFixed() {
  const [runners, { Recipe, Decoding }] = await Promise.all([getEvery("/runners"), getSchemas()]);
  const schemas = { ...Recipe.properties, ...Decoding.properties };
  return { runners, settings: { schemas, searchable: Object.keys(Recipe.properties) } };
}

async function fetchAssets() {
  const finished = async (path) =>
    (await getEvery(path)).filter(({ status }) => status === "finished");
  const [bases, datasets] = await Promise.all(["/bases", "/datasets"].map(finished));
  return { bases, datasets };
}

export function launchView() {
  const [fixed, assets, answer] = [new Remote(), new Remote(), new Remote()];
  let data = new FormData();
  // An answer is {edits, estimate, problem}, and is shown only for the form that it was asked of.
  let edits = 0;
  let launch = {};
  let isOffline = false;
  let resets = 0;
  let typing;

  const offer = () => ({ ...fixed.value, ...assets.value });
  const subject = () => subjectIn(offer(), data);
  const present = () => (!isOffline && answer.value?.edits === edits && answer.value) || {};

  async function load() {
    try {
      const period = Math.floor(Date.now() / RECHECK_MS);
      await Promise.all([fixed.sync(choices, fetchFixed), assets.sync(period, fetchAssets)]);
      const isDue = answer.value?.edits !== edits || answer.isRested;
      const form = document.forms.launch;
      if (form && !typing && isDue) await answer.sync(`${edits} ${period}`, () => estimateOf(form));
      isOffline = false;
    } catch (error) {
      isOffline = true;
      throw error;
    }
  }

  async function estimateOf(form) {
    const asked = { edits };
    const { request, problem } = await requestIn(form, subject());
    if (problem) return { ...asked, problem };
    const answered = await estimateFor(form, "/searches", request);
    plan = answered.estimate?.plan ?? plan;
    return { ...asked, ...answered };
  }

  function edited(form) {
    [data, launch] = [new FormData(form), {}];
    edits += 1;
    clearTimeout(typing);
    typing = setTimeout(() => {
      typing = null;
      refresh();
    }, TYPING_PAUSE_MS);
    redraw();
  }

  function oninput({ currentTarget: form, target }) {
    draft.keep(target);
    const isLearntFrom =
      target.name === "history" ? target.files.length : target.name === "preview" && target.checked;
    if (isLearntFrom && !strategyNamed(data.get("strategy")).learns_from_earlier) {
      form.elements.strategy.value = choices.strategies.find(
        (each) => each.learns_from_earlier,
      ).name;
      draft.keep(form.querySelector("[name=strategy]:checked"));
    }
    edited(form);
  }

  /** After each drawing, since fields that have just appeared may call for others. */
  function settle() {
    const form = document.forms.launch;
    if (!form) return;
    draft.restore(form);
    const spelled = (held) => JSON.stringify([...held]);
    if (spelled(new FormData(form)) !== spelled(data)) return edited(form);
    const problem = launch.problem ?? present().problem;
    // A field that is still to be filled in is no fault until the launch.
    mark(form, !launch.problem && problem?.control?.validity.valueMissing ? null : problem);
  }

  async function onsubmit(event) {
    const problem = await attempt(event, async () => {
      const { request, problem } = await requestIn(event.target, subject());
      if (request) location.hash = searchLink((await post("/searches", request)).id);
      return problem;
    });
    launch = { problem };
    redraw();
  }

  function reset() {
    draft.clear();
    [data, plan] = [new FormData(), null];
    resets += 1;
    redraw();
  }

  function summaryCard() {
    const { estimate } = present();
    const problem = launch.problem ?? present().problem;
    const toField = ({ control }) =>
      h(
        "p.small",
        button(`Go to “${labelOf(control)}”`, () => goTo(control)),
      );
    return card(
      "Before you start",
      { class: "estimate", "aria-live": "polite" },
      estimate
        ? estimateSummary(estimate)
        : h("p.placeholder", problem ? "No estimate for the form as it is." : "Estimating…"),
      problem && (problem.control ? toField(problem) : notice("bad", problem.text)),
      h("button.primary", "Launch"),
    );
  }

  function draw() {
    if (!fixed.value || !assets.value) return loading();
    queueMicrotask(settle);
    const fields = launchFields({ offer: offer(), data, subject: subject(), draft, plan });
    return [
      heading([], "New search", null, null, button("Reset the form", reset)),
      assets.value.bases.length + fixed.value.runners.length === 0 &&
        notice(
          "warn",
          "No base is ready. To train here, ",
          h("a", { href: "#/" }, "make one first"),
          ". Trials that you run yourself need none.",
        ),
      h(
        "form.launch",
        { key: resets, id: "launch", novalidate: true, oninput, onsubmit },
        h("div.stack", fields),
        summaryCard(),
      ),
    ];
  }

  return { title: () => "New search", load, draw };
}
