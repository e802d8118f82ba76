// The table of a search's trials. The server sorts and pages it.

import { h } from "../../core/dom.js";
import { count, decimal, duration, metricName } from "../../core/format.js";
import { address, linkWith, pageInAddress, trialLink } from "../../core/router.js";
import { scoreName } from "../../core/searches.js";
import { evaluationCells, evaluationColumns, reportedNames } from "../../parts/evaluations.js";
import * as ui from "../../parts/widgets.js";

const TRIALS_PER_PAGE = 100;
const STAGE_TAGS = { experts: "expert", finalists: "finalist", confirmation: "fresh seed" };

export function trialQuery() {
  const sort = address().query.get("sort");
  return { ...pageInAddress("page", TRIALS_PER_PAGE), ...(sort && { sort }) };
}

export function trialsCard(search, page) {
  const { plan } = search;
  // A single training is confirmed against rewards that it does not weigh.
  const weighed = [plan.space, ...page.items.map((trial) => trial.weights)];
  const names = [...new Set(weighed.flatMap(Object.keys))];
  const sortable = (name, key, props) => sortableColumn(page.sort ?? "number", name, key, props);
  const measures = plan.training ? [...evaluationColumns()] : [];
  const reported = [...new Set(page.items.flatMap((trial) => reportedNames(trial.reported)))];
  const head = [
    h(
      "tr.groups",
      h("td"),
      ui.column(plan.blend ? "Combination" : "Weights", { colspan: names.length }),
      ui.column(plan.subject.recorded ? "Recorded" : "Validation", {
        colspan: measures.length + reported.length + 1,
      }),
      h("td", { colspan: 2 }),
    ),
    h(
      "tr",
      sortable("Trial", "number", { class: null }),
      names.map((name) => sortable(metricName(name), `weights.${name}`, { class: "weight" })),
      sortable(scoreName(plan), "score"),
      measures.map(([key, { name, title }]) => sortable(name, `validation.${key}`, { title })),
      reported.map((name) => sortable(metricName(name), `reported.${name}`)),
      sortable("Time", "seconds"),
      sortable("Source", "source", { class: null }),
    ),
  ];
  const row = (trial) =>
    h(
      "tr",
      { key: trial.number, class: trial.number === search.best?.trial && "chosen" },
      h("th", { scope: "row" }, h("a", { href: trialLink(search.id, trial.number) }, trial.number)),
      names.map((name) => h("td.weight", trial.weights[name] ?? 0)),
      h("td.number.strong", { class: trial.collapsed && "bad" }, decimal(trial.score)),
      plan.training && evaluationCells(trial.validation),
      reported.map((name) => h("td.number", decimal(trial.reported?.[name], 3))),
      h("td.number", duration(trial.status === "finished" || trial.seconds ? trial.seconds : null)),
      h("td", h("div.tags", trialTags(search, trial))),
    );
  return ui.card(
    "Trials",
    {
      class: "trials",
      hint: `${count(page.total)} in all. Each heading sorts.`,
      tools: ui.pager("page", page),
    },
    // The key makes each page a new table, which starts at its top.
    h("div", { key: page.offset }, ui.table("trials", head, h("tbody", page.items.map(row)))),
  );
}

export const trialTags = (search, trial) => [
  trial.status !== "finished" && ui.status(trial.status),
  trial.stage === "blends" ? ui.blendTag() : trial.source && h("span.muted", trial.source),
  STAGE_TAGS[trial.stage] && ui.tag(STAGE_TAGS[trial.stage], null, `Seed ${trial.seed}`),
  trial.collapsed && ui.collapsedTag(),
  trial.number === search.best?.trial && ui.tag("best", "accent"),
];

function sortableColumn(present, name, key, props) {
  const direction = { [key]: "ascending", [`-${key}`]: "descending" }[present];
  const isDownwards = direction ? direction === "ascending" : key !== "number";
  const sort = isDownwards ? `-${key}` : key;
  const href = linkWith({ sort: sort === "number" ? null : sort, page: null });
  const onclick = ({ target }) => target.closest(".scroller").scrollTo({ top: 0 });
  return ui.numberColumn(h("a.sort", { href, onclick }, name), {
    "aria-sort": direction,
    ...props,
  });
}
