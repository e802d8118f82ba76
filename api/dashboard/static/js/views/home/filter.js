// One filter for searches, datasets and bases. It lives in the address, and the server applies it.

import { h } from "../../core/dom.js";
import { address, linkWith } from "../../core/router.js";
import { button } from "../../parts/widgets.js";

const STATUSES = ["queued", "running", "waiting", "finished", "failed", "cancelled"];
const LONGEST_TEXT = 200;

/** Null if there is none. */
export function filterInAddress() {
  const { query } = address();
  const text = query.get("text")?.slice(0, LONGEST_TEXT);
  const status = STATUSES.find((each) => each === query.get("status"));
  return text || status ? { ...(text && { text }), ...(status && { status }) } : null;
}

// Replaced, so that Back does not undo it letter by letter.
const change = (changes) => location.replace(linkWith({ ...changes, page: null }));
const oninput = ({ target }) => change({ [target.name]: target.value || null });

export function filterBar(filter) {
  const text = {
    type: "search",
    name: "text",
    maxlength: LONGEST_TEXT,
    placeholder: "Filter searches, datasets and bases",
    "aria-label": "Filter",
    ".value": filter?.text ?? "",
    oninput,
  };
  const status = { name: "status", "aria-label": "Filter by status", oninput };
  return h(
    "div.filter",
    { role: "search" },
    h("input", text),
    h(
      "select",
      { ...status, ".value": filter?.status ?? "" },
      h("option", { value: "" }, "any status"),
      STATUSES.map((each) => h("option", each)),
    ),
    filter && button("Clear", () => change({ text: null, status: null })),
  );
}
