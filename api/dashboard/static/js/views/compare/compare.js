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

/** Those of `ids` that name no one search, each as {id, why}. */
async function unknownAmong(ids) {
  const check = (id) =>
    get("/comparison", { ids: id }).then(
      () => [],
      (error) => (isUnknown(error) ? [{ id, why: error.message }] : Promise.reject(error)),
    );
  return (await Promise.all(ids.map(check))).flat();
}

const isUnknown = (error) => [404, 409].includes(error.status);

/** The route refuses all for one unknown id, so it is then asked again for the others. */
async function fetchComparison(ids, unknown = null) {
  const known = ids.filter((id) => !unknown?.some((each) => each.id === id));
  try {
    const found = known.length > 0 ? await get("/comparison", { ids: known }) : { searches: [] };
    return { ...found, unknown: unknown ?? [] };
  } catch (error) {
    if (unknown || !isUnknown(error)) throw error;
    return fetchComparison(ids, await unknownAmong(ids));
  }
}

function dressed({ searches, unknown, comparable }) {
  // The address may give a search by its name, or by the start of its id.
  const all = [...searches, ...unknown].map(({ id }) => id);
  const removable = (each) => ({
    ...each,
    linkWithout: () => linkTo(all.filter((id) => id !== each.id)),
  });
  return {
    comparable,
    unknown: unknown.map(removable),
    searches: searches.map((search, at) => ({
      ...removable(search),
      letter: at < 26 ? String.fromCharCode(65 + at) : String(at + 1),
      colour: `series-${at % COLOURS}`,
    })),
  };
}

export function compareView() {
  const offered = new LivePage("/searches", "id");
  const comparison = new Remote();

  async function load() {
    await offered.follow({ offset: 0, limit: SEARCHES_OFFERED });
    const ids = chosenIds();
    const held = comparison.value;
    const canWait =
      held?.ids === String(ids) && !comparison.isRested && held.searches.some(isActive);
    if (ids.length === 0 || canWait || !offered.value) return;
    // Any search may be the grid that these are measured against, so any change counts.
    await comparison.sync(`${ids} ${offered.value.revision} ${offered.value.total}`, async () => ({
      ...dressed(await fetchComparison(ids)),
      ids: String(ids),
    }));
  }

  function draw() {
    if (!offered.value) return ui.loading();
    const ids = chosenIds();
    const shownIds = ids.length > 0 ? (comparison.value?.searches.map(({ id }) => id) ?? []) : [];
    const title = ui.heading(
      [],
      "Compare",
      null,
      null,
      picker(offered.value.items.filter(({ id }) => !shownIds.includes(id))),
      shownIds.length > 0 && exportButtons("comparison", "/comparison", { ids: shownIds }),
    );
    if (ids.length === 0) {
      const advice = offered.value.total
        ? "Add searches here, or tick them in the list of searches."
        : "There is no search yet.";
      return [title, ui.card("Nothing to compare", {}, h("p.muted", advice))];
    }
    if (!comparison.value) return [title, ui.loading()];
    const { searches, unknown, comparable } = comparison.value;
    return [
      title,
      unknown.map(({ why, linkWithout }) =>
        ui.notice("warn", why, " ", h("a", { href: linkWithout() }, "Remove it")),
      ),
      searches.length > 0 && [
        !comparable && notComparable(searches),
        sideBySideCard(searches),
        h("div.halves", curveCards(searches)),
        costCard(searches),
      ],
    ];
  }

  return { title: () => "Compare", load, draw };
}

function picker(others) {
  const options = others.map((search) => [search.id, `${titleOf(search)} (${search.status})`]);
  function onsubmit(event) {
    event.preventDefault();
    location.hash = linkTo([...chosenIds(), new FormData(event.target).get("search")]);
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
