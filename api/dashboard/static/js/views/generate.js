// A report for X-rays that the user uploads.

import { post } from "../core/api.js";
import { h } from "../core/dom.js";
import { Remote } from "../core/remote.js";
import { address, linkWith } from "../core/router.js";
import { redraw } from "../core/signals.js";
import { field, select } from "../parts/fields.js";
import { fetchModels } from "../parts/models.js";
import { attempt, mark } from "../parts/problems.js";
import * as ui from "../parts/widgets.js";

const VIEWS = [
  ["frontal", "Frontal X-ray", "PNG, JPEG or DICOM."],
  ["lateral", "Lateral X-ray", "Optional. Without it, the frontal stands for both views."],
];

// Searches end and bases are added while the page is open, but their lists may be long.
const MODELS_FRESH_MS = 6000;

const choose = (model) => location.replace(linkWith({ model }));

export function generateView() {
  const models = new Remote();
  const previews = {};
  // One of {isWriting}, {written} and {problem}, with the `model` that was asked.
  let answer = {};

  async function load() {
    await models.sync(Math.floor(Date.now() / MODELS_FRESH_MS), fetchModels);
    const { path, query } = address();
    // A newer search must not take the place of the model on show.
    if (path === "/generate" && !query.get("model") && models.value?.length) {
      choose(models.value[0].name);
    }
  }

  /** The address alone says which, since links and Back change it too. */
  function chosen() {
    const name = address().query.get("model") || models.value[0].name;
    const label = name.replace(/^(\w+)\/(\d+)$/, "Trial $2 of $1");
    return models.value.find((model) => model.name === name) ?? { name, label };
  }

  /** A report never stands beside a model that it is not from. A new winner has a new label. */
  function present() {
    const { name, label } = chosen();
    return answer.model?.name === name && answer.model.label === label ? answer : {};
  }

  function onchange({ target }) {
    mark(target.form, null);
    if (!target.files) return choose(target.value);
    answer = {};
    URL.revokeObjectURL(previews[target.name]);
    const [file] = target.files;
    const isDrawable = /^image\/(png|jpeg)$/.test(file?.type);
    previews[target.name] = isDrawable ? URL.createObjectURL(file) : null;
    redraw();
  }

  async function onsubmit(event) {
    const asked = { isWriting: true, model: chosen() };
    let written;
    const problem = await attempt(event, async (data) => {
      if (!data.get("lateral").name) data.delete("lateral");
      answer = asked;
      redraw();
      written = await post("/generate", data);
    });
    if (answer !== asked) return;
    answer = { written, problem: !problem?.control && problem?.text, model: asked.model };
    redraw();
  }

  function uploadCard() {
    const model = chosen();
    const offered = models.value.includes(model) ? models.value : [model, ...models.value];
    const options = offered.map(({ name, label }) => [name, label]);
    const upload = ([name, label, hint]) =>
      h(
        "div.stack",
        field(label, h("input", { type: "file", name, required: name === "frontal" }), hint),
        previews[name] && h("img.preview", { src: previews[name], alt: label }),
      );
    return ui.card(
      "Study",
      { hint: "The server keeps neither the images nor the report." },
      field("Model", select("model", options, model.name, { ".value": model.name })),
      h("div.halves", VIEWS.map(upload)),
      h("div", h("button.primary", "Write the report")),
    );
  }

  function draw() {
    if (!models.value) return ui.loading();
    const subtitle = "This is research software. Its reports are not for diagnosis.";
    const title = ui.heading([], "Write a report", null, subtitle);
    if (models.value.length === 0) {
      const advice = h("p", h("a", { href: "#/" }, "Pretrain a base"), " first.");
      return [title, ui.card("No model is ready", {}, advice)];
    }
    return [
      title,
      h(
        "form.halves.generate",
        { novalidate: true, onchange, onsubmit },
        uploadCard(),
        reportCard(present()),
      ),
    ];
  }

  return { title: () => "Write a report", load, draw };
}

function reportCard({ isWriting, written, problem, model }) {
  const waiting = isWriting
    ? "Writing… A model's first report takes some seconds, while it loads."
    : "Choose a model and an X-ray.";
  return ui.card(
    "Report",
    { "aria-live": "polite", hint: written && model.label },
    problem && ui.notice("bad", ui.prose(problem)),
    written && [
      h("p.written", written.report),
      written.notes.map((note) => ui.notice("warn", note)),
    ],
    !written && !problem && h("p.placeholder", waiting),
  );
}
