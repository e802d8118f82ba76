// Searches side by side.

import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { LivePage, Remote } from "../../core/remote.js";
import { address, linkWith } from "../../core/router.js";
import { isActive, titleOf } from "../../core/searches.js";
import { exportButtons } from "../../parts/actions.js";
import { select } from "../../parts/fields.js";
import * as ui from "../../parts/widgets.js";
import { costCard, curveCards } from "./charts.js";
import { sideBySideCard } from "./table.js";

const SEARCHES_OFFERED = 100;
const COLOURS = 6;

const chosenIds = () => [...new Set(address().query.get("ids")?.split(",").filter(Boolean))];
const linkTo = (ids) => linkWith({ ids: ids.join(",") || null });

export function compareView() {
  const offered = new LivePage("/searches", "id");
  const comparison = new Remote();

  async function fetchComparison(ids) {
    const { searches, comparable } = await get("/comparison", { ids });
    const dressed = searches.map((search, at) => ({
      ...search,
      letter: at < 26 ? String.fromCharCode(65 + at) : String(at + 1),
      colour: `series-${at % COLOURS}`,
      linkWithout: () => linkTo(ids.filter((id) => id !== search.id)),
    }));
    return { ids: String(ids), searches: dressed, comparable };
  }

  async function load() {
    await offered.follow({ offset: 0, limit: SEARCHES_OFFERED });
    const ids = chosenIds();
    const held = comparison.value;
    const canWait =
      held?.ids === String(ids) && !comparison.isRested && held.searches.some(isActive);
    if (ids.length === 0 || canWait || !offered.value) return;
    // Any search may be the grid that these are measured against, so any change counts.
    await comparison.sync(`${ids} ${offered.value.revision}`, () => fetchComparison(ids));
  }

  function draw() {
    if (!offered.value) return ui.loading();
    const ids = chosenIds();
    const title = ui.heading(
      [],
      "Compare",
      null,
      null,
      picker(offered.value.items, ids),
      ids.length > 0 && exportButtons("comparison", "/comparison", { ids }),
    );
    if (ids.length === 0) {
      const advice = offered.value.total
        ? "Add searches here, or tick them in the list of searches."
        : "There is no search yet.";
      return [title, ui.card("Nothing to compare", {}, h("p.muted", advice))];
    }
    if (!comparison.value) return [title, ui.loading()];
    const { searches, comparable } = comparison.value;
    return [
      title,
      !comparable && notComparable(searches),
      sideBySideCard(searches),
      h("div.halves", curveCards(searches)),
      costCard(searches),
    ];
  }

  return { title: () => "Compare", load, draw };
}

function picker(searches, ids) {
  const others = searches.filter((search) => !ids.includes(search.id));
  const options = others.map((search) => [search.id, `${titleOf(search)} (${search.status})`]);
  function onsubmit(event) {
    event.preventDefault();
    location.hash = linkTo([...ids, new FormData(event.target).get("search")]);
  }
  return (
    others.length > 0 &&
    h(
      "form.picker",
      { onsubmit },
      select("search", options, null, { "aria-label": "Search to add" }),
      h("button", "Add"),
    )
  );
}

const notComparable = (searches) =>
  ui.notice(
    "warn",
    h("b", "These scores are not comparable."),
    searches.map(
      (search) => search.not_comparable && h("p", `${titleOf(search)}: ${search.not_comparable}`),
    ),
  );
