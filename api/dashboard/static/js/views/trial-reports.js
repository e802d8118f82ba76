// What a trial writes for the validation studies, beside their references and X-rays.

import { h } from "../core/dom.js";
import { linkWith } from "../core/router.js";
import * as ui from "../parts/widgets.js";
import { xray } from "../parts/xray.js";

export function reportsCard(page) {
  const follow = (place) =>
    h("a", { href: linkWith({ study: place }), onclick: () => scrollTo(0, 0) }, "Follow");
  return ui.card(
    "Reports",
    {
      hint: "Validation studies. Marked words are missing from the other report.",
      tools: ui.pager("page", page),
    },
    h(
      "ul.reports",
      page.items.map((report, at) => item(report, " · ", follow(page.offset + at + 1))),
    ),
  );
}

/** It stands first, where a step to another trial arrives. */
export const followedCard = (report) =>
  ui.card(
    "Followed study",
    {
      hint: "It stays here as you step through the trials.",
      tools: h("div.small", h("a.button", { href: linkWith({ study: null }) }, "Stop following")),
    },
    report ? h("ul.reports", item(report)) : h("p.muted", "This trial has no report for it."),
  );

const item = ({ study, reference, candidate, images }, ...besideItsName) =>
  h(
    "li",
    { key: study },
    h(
      "div",
      h(
        "div.xrays",
        images.map((route, view) => xray(route, `X-ray ${view + 1} of study ${study}`)),
      ),
      h("p.hint", study, besideItsName),
    ),
    h("div", h("h3", "Generated"), h("p", markedAgainst(candidate, reference))),
    h("div", h("h3", "Reference"), h("p", markedAgainst(reference, candidate))),
  );

export function markedAgainst(text, other) {
  const shared = new Set(other.split(" "));
  return text.split(" ").map((word) => [shared.has(word) ? word : h("mark", word), " "]);
}
