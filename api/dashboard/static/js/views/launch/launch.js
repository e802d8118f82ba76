// Launching a search, with its cost shown first.

import { Refused, getEvery, getSchemas, post } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { Remote } from "../../core/remote.js";
import { searchLink } from "../../core/router.js";
import { redraw, refresh } from "../../core/signals.js";
import { card, heading, loading, notice } from "../../parts/widgets.js";
import { estimateSummary } from "./estimate.js";
import { launchFields, requestIn } from "./form.js";

const TYPING_PAUSE_MS = 300;

/** The bases and runners to choose from, and the types and choices of the recipe's settings. */
async function fetchOffer() {
  const bases = (await getEvery("/bases")).filter((base) => base.status === "finished");
  const runners = await getEvery("/runners");
  if (bases.length + runners.length === 0) return { isEmpty: true };
  const { Recipe, Decoding } = await getSchemas();
  return { bases, runners, schemas: { ...Recipe.properties, ...Decoding.properties } };
}

export function launchView() {
  const offer = new Remote();
  // Either {estimate} or {problem}.
  const answer = new Remote();
  let plan = null;
  let data = new FormData();
  let launch = { isSending: false, problem: null };
  let typing;

  async function load() {
    if (!offer.value || offer.value.isEmpty) await offer.fetch(fetchOffer);
    const form = document.forms.launch;
    // On the way to 0.0003, a field passes through values that the server would refuse.
    const isHalfTyped = document.activeElement.valueAsNumber === 0;
    if (!form || typing || isHalfTyped) return;
    data = new FormData(form);
    const { request, problem } = requestIn(form);
    await answer.sync(problem ?? JSON.stringify(request), async () => {
      try {
        if (problem) return { problem };
        const estimate = await post("/searches/estimate", request);
        plan = estimate.plan;
        return { estimate, problem: estimate.refusal };
      } catch (error) {
        if (error instanceof Refused && error.status !== 401) return { problem: error.message };
        throw error;
      }
    });
  }

  function oninput({ currentTarget: form }) {
    data = new FormData(form);
    launch.problem = null;
    clearTimeout(typing);
    typing = setTimeout(() => {
      typing = null;
      refresh();
    }, TYPING_PAUSE_MS);
    redraw();
  }

  async function onsubmit(event) {
    event.preventDefault();
    const { request, problem } = requestIn(event.target);
    if (problem || launch.isSending) return;
    launch = { isSending: true };
    try {
      location.hash = searchLink((await post("/searches", request)).id);
    } catch (error) {
      launch = { problem: error.message };
      redraw();
    }
  }

  function draw() {
    if (!offer.value) return loading();
    const title = heading([], "New search");
    if (offer.value.isEmpty) {
      const advice = [
        "A search starts from a pretrained base. ",
        h("a", { href: "#/" }, "Make one first."),
      ];
      return [title, card("No base is ready", {}, h("p", advice))];
    }
    const problem = launch.problem ?? answer.value?.problem;
    const summary = card(
      "Before you start",
      { class: "estimate", "aria-live": "polite" },
      answer.value?.estimate && estimateSummary(answer.value.estimate),
      problem && notice("bad", problem),
      h("button.primary", "Launch"),
    );
    const fields = h("div.stack", launchFields(offer.value, data, plan));
    return [title, h("form.launch", { id: "launch", oninput, onsubmit }, fields, summary)];
  }

  return { title: () => "New search", load, draw };
}
