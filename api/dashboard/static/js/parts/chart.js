// Charts of lines and points, as SVG. The folder `chart` holds their parts.

import { h } from "../core/dom.js";
import { saveAs } from "./actions.js";
import { chooseRanges, levelName, sideOf } from "./chart/axes.js";
import "./chart/element.js";
import { levelKey, seriesKey } from "./chart/marks.js";
import { standalone } from "./chart/standalone.js";
import { button } from "./widgets.js";

/**
 * A series is {name, colour, points: [[x, y], ...]} and one of `line` ("linear" or "steps") and
 * `symbol` ("dot", "ring" or "cross"), or both. `labels` and `links` go with its points.
 * A level is {name, y, dash}, or has `x` if it stands upright.
 *
 * Levels, and a series that `isAside`, are only on the scale if they are near the rest.
 */
export function chart({ label, x, y, series, levels = [], wholeX = true, fromZero = true }) {
  series = series.filter(({ points }) => points.length > 0);
  const ranges = chooseRanges(series, levels, fromZero);
  const drawing = { label, x, y, series, levels, wholeX, ranges };
  const key = ({ name, swatch }) => h("span", swatch, name);
  // A cross needs its meaning even if it is alone.
  const needsKeys = series.length + levels.length > 1 || series[0]?.symbol === "cross";
  return h(
    "figure.chart",
    h("svg-chart", { role: "img", "aria-label": label, ".drawing": JSON.stringify(drawing) }),
    h(
      "figcaption",
      needsKeys && keysOf(drawing).map(key),
      button("Download SVG", download, { class: "quiet" }),
    ),
  );
}

function keysOf({ series, levels, ranges, isZoomed }) {
  const held = series.filter(({ isAside }) => isAside && !isZoomed).flatMap(({ points }) => points);
  const side = held.map((point) => sideOf(point, ranges)).find(Boolean);
  const arrowhead = side ? [{ name: "Off the scale", colour: "muted", symbol: side }] : [];
  return [
    ...[...series, ...arrowhead].map((each) => ({ name: each.name, swatch: seriesKey(each) })),
    ...levels.map((each) => ({ name: levelName(each, ranges), swatch: levelKey(each) })),
  ];
}

function download({ currentTarget }) {
  const { shown } = currentTarget.closest("figure").querySelector("svg-chart");
  // The file leaves the page, so it takes the page's mark along.
  const marks = document.querySelector(".tag.synthetic") ? [{ name: "Synthetic data" }] : [];
  const file = new Blob([standalone(shown, [...keysOf(shown), ...marks])], { type: "image/svg+xml" });
  const name = shown.label.toLowerCase().match(/[a-z0-9]+/g).join("-");
  saveAs(URL.createObjectURL(file), `${name}.svg`);
}
