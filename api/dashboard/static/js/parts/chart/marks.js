// Lines, symbols and levels, in a plot and in its legend. Places are [x, y] in pixels.
// All styling is in attributes, so that a downloaded chart needs no style sheet.

import { h } from "../../core/dom.js";

export const KEY_SIZE = { width: 20, height: 14 };
const DASHES = { dash: "7 5", dot: "2 3", dashdot: "8 3 2 3" };

export const paint = (colour) => `var(--${colour})`;

// Each starts at its centre. `r` is half its size.
const circle = (r) => `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const SYMBOLS = {
  dot: circle,
  ring: circle,
  cross: (r) => `m${-r} ${-r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`,
  below: (r) => `m0 ${r}l${r} ${-2 * r}h${-2 * r}z`,
  above: (r) => `m0 ${-r}l${r} ${2 * r}h${-2 * r}z`,
  left: (r) => `m${-r} 0l${2 * r} ${r}v${-2 * r}z`,
  right: (r) => `m${r} 0l${-2 * r} ${r}v${-2 * r}z`,
};

/** To half a pixel, and without repeats: so a picture's size is bounded, whatever it shows. */
const distinct = (places) =>
  places
    .map((place) => place.map((pixel) => Math.round(2 * pixel) / 2))
    .filter(([x, y], at, all) => x !== all[at - 1]?.[0] || y !== all[at - 1][1]);

export function line(places, { line: kind, colour }) {
  const to = ([x, y], at) =>
    at === 0 ? `M${x} ${y}` : kind === "steps" ? `H${x}V${y}` : `L${x} ${y}`;
  return h("path.line", {
    d: distinct(places).map(to).join(""),
    fill: "none",
    stroke: paint(colour),
    "stroke-width": 2,
    "stroke-linejoin": "round",
  });
}

export function symbols(places, { symbol, colour, size = 7 }) {
  const shape = SYMBOLS[symbol](size / 2);
  return h(`path.${symbol}`, {
    d: distinct(places)
      .map(([x, y]) => `M${x} ${y}${shape}`)
      .join(""),
    ...(symbol === "dot"
      ? { fill: paint(colour) }
      : { fill: "none", stroke: paint(colour), "stroke-width": 1.6 }),
  });
}

export const rule = ([x1, y1], [x2, y2], colour, props) =>
  h("line", { x1, y1, x2, y2, stroke: paint(colour), ...props });

export const levelLine = (from, to, { dash }) =>
  rule(from, to, "muted", { class: "level", "stroke-dasharray": DASHES[dash] });

const [LEFT, MIDDLE, RIGHT] = [0, 0.5, 1].map((share) => [
  share * KEY_SIZE.width,
  KEY_SIZE.height / 2,
]);
const key = (...marks) => h("svg.key", { ...KEY_SIZE, "aria-hidden": "true" }, marks);

export const seriesKey = (series) =>
  key(series.line && line([LEFT, RIGHT], series), series.symbol && symbols([MIDDLE], series));

export const levelKey = (level) => key(levelLine(LEFT, RIGHT, level));
