// Renaming and deleting a search, base or dataset.

import { get, post, Refused, remove } from "../core/api.js";
import { h } from "../core/dom.js";
import { capitalised, fileSize, plural } from "../core/format.js";
import { isUnderWay } from "../core/searches.js";
import { actionButton, ask, show } from "./dialog.js";
import { choice, field, nameInput, textIn } from "./fields.js";
import { button, notice, prose } from "./widgets.js";

const LIST_OF = { search: "searches", base: "bases", dataset: "datasets" };

export const routeOf = (kind, work) =>
  `/${LIST_OF[kind]}/${encodeURIComponent(work.id ?? work.name)}`;

export function housekeepingButtons(kind, work, { afterRenaming, afterDeleting } = {}) {
  const route = routeOf(kind, work);
  // A search is known to its processes by its id, and the others by their names.
  const canRename = kind === "search" || !isUnderWay(work);
  return [
    canRename && button("Rename", () => askToRename(kind, route, work.name, afterRenaming)),
    !isUnderWay(work) && actionButton("Delete", () => askToDelete(kind, route, afterDeleting)),
  ];
}

const askToRename = (kind, route, name, afterwards) =>
  ask({
    title: `Rename this ${kind}`,
    text:
      kind === "search"
        ? "Commands find it by its name. Its id and its links stay as they are."
        : "What was made from it follows, and no trial is repeated.",
    fields: field("New name", nameInput({ required: true, value: name })),
    verb: "Rename",
    submit: (data) =>
      post(`${route}/rename`, { name: textIn(data, "name") ?? "" }).then(afterwards),
  });

async function askToDelete(kind, route, afterwards) {
  let foreseen;
  try {
    foreseen = await get(`${route}/deletion`);
  } catch (error) {
    if (!(error instanceof Refused && error.status === 409)) throw error;
    return show(`This ${kind} cannot be deleted yet`, notice("warn", error.message));
  }
  const { title, goes, stays, bytes, checkpoints } = foreseen;
  const spare = plural(checkpoints.items.length, "checkpoint");
  ask({
    title: `Delete the ${title}?`,
    text: `${bytes ? `It frees ${fileSize(bytes)}, and` : "It"} cannot be undone.`,
    fields: [
      effects("This goes", goes),
      effects("This stays", stays),
      checkpoints.items.length > 0 &&
        choice(
          `Also remove ${spare} (${fileSize(checkpoints.bytes)})`,
          prose("The models that no other search has. Otherwise they stay until `gc`."),
          { name: "checkpoints" },
        ),
    ],
    verb: "Delete",
    submit: (data) =>
      remove(route, data.has("checkpoints") && { checkpoints: true }).then(afterwards),
  });
}

const effects = (title, items) =>
  items.length > 0 &&
  h(
    "div.consequences",
    h("b", title),
    h(
      "ul",
      items.map((item) => h("li", prose(capitalised(item)))),
    ),
  );
