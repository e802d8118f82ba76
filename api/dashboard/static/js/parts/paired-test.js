// Testing one model against another, on the same studies.

import { postAndWait } from "../core/api.js";
import { h } from "../core/dom.js";
import { capitalised, decimal, metricName, plural, signed } from "../core/format.js";
import { actionButton, ask, show } from "./dialog.js";
import { field, select } from "./fields.js";
import { fetchModels } from "./models.js";
import { column, numberColumn, table } from "./widgets.js";

const SPLITS = [
  ["val", "Validation"],
  ["test", "Test, once the model is chosen"],
];

const titleOf = (metric) =>
  /^(clinical|clinical_macro|findings)_(precision|recall|f1)$/.test(metric)
    ? capitalised(metric.replaceAll("_", " ").replace("f1", "F1"))
    : metricName(metric);

export const pairedTestButton = (model) =>
  actionButton("Test against…", async () => {
    const others = (await fetchModels()).filter(({ name }) => name !== model);
    const options = others.map(({ name, label }) => [name, label]);
    ask({
      title: "Test against another model",
      text: "Both write reports for the same studies. That takes a while, unless they have before.",
      fields: [
        field("Other model", select("against", options)),
        field("Split", select("split", SPLITS)),
      ],
      verb: "Test",
      async submit(data) {
        const result = await postAndWait("/evaluate", { model, ...Object.fromEntries(data) });
        show("Paired test", outcome(result, new Map(options).get(data.get("against"))));
      },
    });
  });

function outcome({ against, model, split }, rival) {
  const { score, ...others } = against.differences;
  const titles = ["This model", "Other", "Difference", "95% interval", "p"];
  const row = (name, each) =>
    h(
      "tr",
      h("th", { scope: "row" }, name),
      [
        decimal(each.value, 3),
        decimal(each.against, 3),
        signed(each.gain, 3),
        `${signed(each.low, 3)} to ${signed(each.high, 3)}`,
        each.p_value < 0.001 ? "<0.001" : decimal(each.p_value, 3),
      ].map((text) => h("td.number", text)),
    );
  const studies = plural(against.studies, "study", "studies");
  const where = `${model.synthetic ? "synthetic " : ""}${split === "val" ? "validation" : split}`;
  return [
    h("p.muted", `Other: ${rival}. Paired over ${studies} of the ${where} split.`),
    table(
      "paired test",
      h(
        "tr",
        column("Metric"),
        titles.map((title) => numberColumn(title)),
      ),
      h(
        "tbody",
        row("Score", score),
        Object.entries(others).map(([name, each]) => row(titleOf(name), each)),
      ),
    ),
    against.notes.map((note) => h("p.hint", note)),
  ];
}
