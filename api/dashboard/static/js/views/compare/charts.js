// Best score against cost, and the costs themselves.

import { h } from "../../core/dom.js";
import { decimal, duration, plural, timeUnit } from "../../core/format.js";
import { address, linkWith } from "../../core/router.js";
import { scoreName, titleOf } from "../../core/searches.js";
import { chart } from "../../parts/chart.js";
import { card, tag } from "../../parts/widgets.js";

// In longest searches. A whole grid can cost thousands of them, which would flatten their bars.
const LONGEST_GRID_BAR = 4;

export const letterOf = ({ letter, colour }) =>
  h("span.letter", { "--colour": `var(--${colour})` }, letter);

/** The searches that each stand for a different grid. */
const withDistinctGrids = (searches) =>
  searches.filter(
    ({ grid }, at) =>
      !grid.search || searches.findIndex((other) => other.grid.search === grid.search) === at,
  );

export function curveCards(searches) {
  const levels = withDistinctGrids(searches)
    .filter(({ grid }) => grid.score != null)
    .map(({ grid }) => ({
      name: `Grid's best, ${decimal(grid.score)}`,
      y: grid.score,
      dash: "dash",
    }));
  const curves = (x, place, wholeX) =>
    searches.some(({ curve }) => curve.length > 0)
      ? chart({
          label: `Best score against ${x}`,
          x,
          y: scoreName(searches[0].plan),
          wholeX,
          levels,
          series: searches.flatMap((search) => seriesOf(search, place)),
        })
      : h("p.placeholder", "No trial has finished.");

  const isPaid = address().query.get("time") === "paid";
  const seconds = isPaid ? "seconds_paid" : "seconds_alone";
  const unit = timeUnit(Math.max(...searches.map((search) => search[seconds])));
  const option = (text, time, isCurrent) =>
    h("a", { href: linkWith({ time }), "aria-current": isCurrent && "true" }, text);
  return [
    card(
      "Best against trials",
      { hint: "Reused trials count, as if each search had run alone." },
      curves("Trainings", (step) => step.trials, true),
    ),
    card(
      "Best against runner time",
      {
        hint: isPaid ? "What the memo answered was free." : "As if each search had run alone.",
        tools: h("div.switch", option("Alone", null, !isPaid), option("Paid", "paid", isPaid)),
      },
      curves(`Runner time (${unit.name})`, (step) => step[seconds] / unit.seconds, false),
    ),
  ];
}

function seriesOf(search, place) {
  const { letter, colour, curve, score } = search;
  const name = `${letter}\u2002${titleOf(search)}`;
  const points = curve.map((step) => [place(step), step.score]);
  const labels = curve.map((step) => name + (step.collapsed ? ", collapsed" : ""));
  const winner = search.why_not_highest ? [[points.at(-1)[0], score]] : [];
  return [
    { name, colour, line: "steps", symbol: "dot", points, labels },
    { name: `${letter}'s winner`, colour, symbol: "ring", size: 11, points: winner },
  ];
}

export function costCard(searches) {
  const shownIds = searches.map(({ id }) => id);
  const grids = withDistinctGrids(searches).filter(
    ({ grid }) => grid.seconds != null && (grid.projected || !shownIds.includes(grid.search)),
  );
  const longestSearch = Math.max(...searches.map((each) => each.seconds_alone));
  const longest = Math.max(longestSearch, ...grids.map(({ grid }) => grid.seconds));
  const scale = Math.min(longest, LONGEST_GRID_BAR * longestSearch) || 1;
  const part = (kind, seconds) => h("i", { class: kind, "--share": Math.min(1, seconds / scale) });

  const searchBar = (search) =>
    h(
      "li",
      { "--colour": `var(--${search.colour})` },
      h("span.name", letterOf(search), titleOf(search)),
      h("span.bar", part("paid", search.seconds_paid), part("saved", search.seconds_saved)),
      h(
        "span",
        h("b", duration(search.seconds_alone)),
        h("span.muted", ` alone · ${duration(search.seconds_paid)} paid`),
      ),
    );
  const gridBar = ({ grid, letter }) =>
    h(
      "li",
      { "--colour": "var(--muted)" },
      h("span.name", `Whole grid of ${letter}`, grid.projected && tag("projected", "warn")),
      h(
        "span.bar",
        part(grid.projected ? "projected" : "paid", grid.seconds),
        grid.seconds > scale && h("span.hint", "off the scale →"),
      ),
      h(
        "span",
        h("b", duration(grid.seconds)),
        h("span.muted", ` for ${plural(grid.trials, "trial")}`),
      ),
    );
  return card(
    "Runner time",
    {
      hint: "The whole bar is a search's cost with an empty memo. The faint part is what the memo saved.",
    },
    h("ul.costs", searches.map(searchBar), grids.map(gridBar)),
  );
}
