// Making a dataset or a base.

import { post } from "../../core/api.js";
import { choices } from "../../core/choices.js";
import { h } from "../../core/dom.js";
import { ask } from "../../parts/dialog.js";
import { field, nameInput, select, textIn } from "../../parts/fields.js";

const presets = () => choices.presets.map(({ name, purpose }) => [name, `${name}: ${purpose}`]);

const filledIn = (data) =>
  Object.fromEntries([...data.keys()].map((name) => [name, textIn(data, name)]));

export const askForDataset = (reload) =>
  ask({
    title: "Add a dataset",
    text: "The server reads it from a folder that it was given with --data-folder, and extracts the images' features.",
    fields: [
      field("Name", nameInput({ required: true })),
      field(
        "Path",
        h("input", { name: "path", required: true }),
        "A manifest, or a folder or file from R2Gen, Open-i, Kaggle or MIMIC-CXR.",
      ),
      field("Images", h("input", { name: "images" }), "Only if they are not found beside it."),
      field("Reports", h("input", { name: "reports" }), "Only for MIMIC-CXR's report files."),
      field("Sections", select("sections", [["", "as the preset"], "both", "findings", "impression"])),
      field("Preset", select("preset", presets())),
      choices.backbones.length > 0 &&
        field("Backbone", select("backbone", [["", "as the preset"], ...choices.backbones])),
      field("Features", h("input", { name: "features" }), "Only if you computed your own."),
    ],
    verb: "Add",
    submit(data) {
      const { backbone, ...request } = filledIn(data);
      return post("/datasets", { ...request, recipe: { backbone } }).then(reload);
    },
  });

/** `ready` are the datasets that have been imported. */
export const askForBase = (ready, reload) =>
  ask({
    title: "Pretrain a base",
    text: "Trains a model with cross-entropy. Every trial of a search starts from it.",
    fields: [
      field("Name", nameInput({ required: true })),
      field(
        "Dataset",
        select(
          "dataset",
          ready.map((dataset) => dataset.name),
        ),
      ),
      field("Preset", select("preset", [["", "the dataset's"], ...presets()])),
      field("Model", select("model", choices.architectures, choices.default_architecture)),
    ],
    verb: "Pretrain",
    submit: (data) => post("/bases", filledIn(data)).then(reload),
  });
