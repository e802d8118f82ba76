// Small pieces that every view uses.

import { h } from "../core/dom.js";
import { count, decimal, duration, metricName } from "../core/format.js";
import { linkWith } from "../core/router.js";
import { plainly } from "../core/wording.js";

export const button = (label, onclick, props) =>
  h("button", { type: "button", key: label, onclick, ...props }, label);

export const shortcut = (key) => ({ "aria-keyshortcuts": key, title: `Key: ${key}` });
export const status = (name) => h("span.status", { class: name }, name);
export const tag = (text, tone, title) => h("span.tag", { class: tone, title }, text);
export const loading = () => h("p.loading", "Loading…");

export const syntheticTag = () =>
  tag("synthetic", "warn synthetic", "Drawn phantoms, not real X-rays.");
export const blendTag = () => tag("blend", "blend", "Experts' parameters mixed, with no training.");
export const collapsedTag = (text = "collapsed") =>
  tag(text, "bad", "Its reports gain no more from the image than chance gives.");
/** For a winner, which is also judged on test. */
export const collapseTags = ({ collapsed, collapsed_on }) =>
  collapsed ? collapsedTag() : collapsed_on.includes("test") && collapsedTag("collapsed on test");

export const importedTag = () =>
  tag("imported", "blend", "Run elsewhere. It informs the search, and cannot win.");
export const unmetTag = (unmet) =>
  unmet.length > 0 && tag("breaks a limit", "warn", `It cannot win: ${unmet.join(", ")}`);
export const noneWithinLimitsTag = () => tag("nothing met the limits", "bad");

export const planTags = (plan) => [
  plan.blend && blendTag(),
  plan.training?.synthetic && syntheticTag(),
];

/** Text, such as the server's messages, in which `backticks` mark code. */
export const prose = (text) =>
  plainly(text)
    .split("`")
    .map((part, at) => (at % 2 ? h("code", part) : part));

export const notice = (tone, ...content) =>
  h("div.notice", { class: tone, role: tone === "bad" && "alert" }, ...content);

export const heading = (trail, title, tags, subtitle, ...actions) =>
  h(
    "div.heading",
    h(
      "div.titles",
      trail.length > 0 &&
        h(
          "nav.trail",
          { "aria-label": "Breadcrumb" },
          trail.map(([name, href]) => h("a", { href }, name)),
        ),
      h("div.title", h("h1", title), tags),
      subtitle && h("p.muted", subtitle),
    ),
    h("div.actions", actions),
  );

export const card = (title, { hint, tools, ...props }, ...content) =>
  h(
    "section.card",
    { key: title, "aria-label": title, ...props },
    h("header", h("div", h("h2", title), hint && h("p.hint", hint)), tools),
    content,
  );

/** `scroller` takes the focus so that the keyboard can scroll a wide table. */
export const table = (label, head, ...bodies) =>
  h(
    "div.scroller",
    { tabindex: 0, role: "group", "aria-label": `Table: ${label}` },
    h("table", h("thead", head), bodies),
  );

export const column = (name, props) => h("th", { scope: "col", ...props }, name);
export const numberColumn = (name, props) => column(name, { class: "number", ...props });

/** Rows of [name, value]. Rows that are false are left out. */
export const facts = (...rows) =>
  h(
    "dl.facts",
    rows.filter(Boolean).map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );

export const figure = (label, value, detail) =>
  h("div.figure", h("span.label", label), h("strong", value), detail && h("span.hint", detail));

export const progressBar = (label, value, max) =>
  h("progress", { "aria-label": label, max: max || 1, value });

/** Named values, each over a bar that shows its size among the others. */
export function tiles(values, format = String) {
  const largest = Math.max(...Object.values(values)) || 1;
  return h(
    "dl.tiles",
    Object.entries(values).map(([name, value]) =>
      h("div", { "--share": value / largest }, h("dt", metricName(name)), h("dd", format(value))),
    ),
  );
}

/** Named weights within a line of text. */
export const weightList = (weights, format = String) =>
  h(
    "span.weights",
    Object.entries(weights).map(([name, weight]) => [
      h("span", metricName(name), " ", h("b", format(weight))),
      " ",
    ]),
  );

/** A trial's weights and then, set apart, its other settings. */
export const combination = ({ weights, params }) => [
  weightList(weights),
  Object.keys(params).length > 0 &&
    h(
      "span.weights.params",
      { title: "Other settings" },
      Object.entries(params).map(([name, value]) => [
        h("span", name, " ", h("b", String(value))),
        " ",
      ]),
    ),
];

/** Beside the tiles of weights. They have no bars, since their sizes do not compare. */
export const paramTiles = (params, format = String) =>
  Object.keys(params).length > 0 &&
  h(
    "div.settings",
    h("h3", "Other settings"),
    h(
      "dl.tiles",
      Object.entries(params).map(([name, value]) =>
        h("div", h("dt", name), h("dd", format(value))),
      ),
    ),
  );

/** A value and its interval, on a scale from -reach to reach. */
export function intervalBar(value, [low, high], reach) {
  const place = (number) => 0.5 + number / (2 * reach || 1);
  const props = { "--at": place(value), "--low": place(low), "--high": place(high) };
  return h("span.interval", { "aria-hidden": "true", ...props }, h("i"), h("b"));
}

/** How far a running trial, import or pretraining has come. */
export function activity(work) {
  if (!work) return h("span.muted", "Waiting for a worker");
  const { stage, step, total, reward, loss, seconds_left } = work;
  const parts = [
    total > 1 ? `${stage}, step ${count(step)} of ${count(total)}` : stage,
    reward != null && `reward ${decimal(reward, 3)}`,
    loss != null && `loss ${decimal(loss, 3)}`,
    seconds_left != null && `${duration(seconds_left)} left`,
  ];
  return h("div.activity", progressBar(stage, step, total), parts.filter(Boolean).join(" · "));
}

/** Links through a list whose page number is `name` in the address. */
export function pager(name, { offset, limit, total }) {
  if (total <= limit && offset === 0) return null;
  const [here, last] = [offset / limit + 1, Math.max(1, Math.ceil(total / limit))];
  const step = (text, to) => {
    const isPossible = to >= 1 && to <= last && to !== here;
    const href = linkWith({ [name]: isPossible ? to : here });
    return h("a.button", { href, "aria-disabled": String(!isPossible) }, text);
  };
  const rows = `${count(offset + 1)}–${count(Math.min(offset + limit, total))}`;
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    h("span.muted", `${offset < total ? rows : "None"} of ${count(total)}`),
    step("First", 1),
    step("Previous", Math.min(here - 1, last)),
    step("Next", here + 1),
    step("Last", last),
  );
}
