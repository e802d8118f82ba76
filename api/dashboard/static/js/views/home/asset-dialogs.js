// Making a dataset or a base.

import { post } from "../../core/api.js";
import { choices } from "../../core/choices.js";
import { h } from "../../core/dom.js";
import { ask } from "../../parts/dialog.js";
import { field, nameInput, numberIn, numberInput, select, textIn } from "../../parts/fields.js";
import { folderBrowser } from "../../parts/folder-browser.js";

const AS_THE_PRESET = "as the preset";

const presets = () => choices.presets.map(({ name, purpose }) => [name, `${name}: ${purpose}`]);

const filledIn = (data) =>
  Object.fromEntries([...data.keys()].map((name) => [name, textIn(data, name)]));

const pathField = (label, name, what, hint, required = false) => [
  field(label, h("input", { name, required, autocomplete: "off", spellcheck: "false" }), hint),
  folderBrowser(name, what, required),
];

const override = (label, name, options, props) =>
  field(label, select(name, [["", AS_THE_PRESET], ...options], "", props));

const numberOverride = (label, name, min, hint) =>
  field(label, numberInput(name, { min, max: 2 ** 32 - 1, placeholder: AS_THE_PRESET }), hint);

const rarerFields = () => [
  pathField("Images", "images", "images", "Only if they are not found beside the reports."),
  pathField("Reports", "reports", "reports", "Only for MIMIC-CXR's report files."),
  pathField("Features", "features", "features", "Only if you computed your own."),
  choices.backbones.length > 0 &&
    override("Backbone", "backbone", choices.backbones, { "data-field": "recipe.backbone" }),
  override("Sections", "sections", ["both", "findings", "impression"]),
  override("Punctuation", "punctuation", ["keep", "strip"]),
  numberOverride("Least word count", "min_word_count", 1, "Rarer words are not in the vocabulary."),
  numberOverride("Split seed", "split_seed", 0, "For studies that come without a split."),
];

export const askForDataset = (reload) =>
  ask({
    title: "Add a dataset",
    text: "The server reads it where it lies, and extracts the images' features.",
    fields: [
      field("Name", nameInput({ required: true })),
      pathField(
        "Path",
        "path",
        "the dataset",
        "A manifest, or a folder or file from R2Gen, Open-i, Kaggle or MIMIC-CXR.",
        true,
      ),
      field("Preset", select("preset", presets())),
      h("details", h("summary", "More options"), h("div.stack", rarerFields())),
    ],
    verb: "Add",
    submit(data) {
      const { backbone, ...texts } = filledIn(data);
      const request = {
        ...texts,
        min_word_count: numberIn(data, "min_word_count"),
        split_seed: numberIn(data, "split_seed"),
        recipe: { backbone },
      };
      return post("/datasets", request).then(reload);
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
