// A drawing, laid out in a box of a given size.

import { h } from "../../core/dom.js";
import { axisOf, clamp, isWithin, scale, sideOf, ticks } from "./axes.js";
import { levelLine, line, paint, rule, symbols } from "./marks.js";

export const FONT_SIZE = 12;
const DIGIT_WIDTH = 7;
const PIXELS_PER_TICK = { x: 70, y: 36 };

export class Plot {
  #drawing;
  #size;
  #ticks;

  constructor(drawing, width, height) {
    const { ranges, wholeX } = drawing;
    const [top, right, bottom] = [8, width - 16, height - 44];
    const y = ticks(ranges.y, (bottom - top) / PIXELS_PER_TICK.y);
    const left = 32 + DIGIT_WIDTH * Math.max(...y.map(({ text }) => text.length));
    const x = ticks(ranges.x, (right - left) / PIXELS_PER_TICK.x, wholeX);
    [this.#drawing, this.#size, this.#ticks] = [drawing, { width, height }, { x, y }];
    this.box = { x: [left, right], y: [top, bottom] };
    this.scales = { x: scale(ranges.x, [left, right]), y: scale(ranges.y, [bottom, top]) };
  }

  /** The point nearest to a place, as {series, at, place}, if one is within `reach` pixels. */
  nearest([x, y], reach) {
    let found = null;
    for (const series of this.#drawing.series) {
      series.points.forEach((point, at) => {
        if (!this.#shows(point, series)) return;
        const place = this.#heldInBox(point);
        // A line runs through the points that set it, and they have more to tell.
        const distance = Math.hypot(place[0] - x, place[1] - y) + (series.links ? 0 : 1);
        if (distance <= reach) [found, reach] = [{ series, at, place }, distance];
      });
    }
    return found;
  }

  picture() {
    const { series, levels, ranges } = this.#drawing;
    const isShown = (level) => isWithin(level[axisOf(level)], ranges[axisOf(level)]);
    return h(
      "svg",
      { ...this.#size, "font-size": FONT_SIZE, fill: paint("muted") },
      this.#axes(),
      levels.filter(isShown).map((level) => levelLine(...this.#endsOf(level), level)),
      series.map((each) => h("g.series", each.line && this.#line(each), this.#symbols(each))),
    );
  }

  #placeOf = ([x, y]) => [this.scales.x(x), this.scales.y(y)];

  #heldInBox = (point) => {
    const [x, y] = this.#placeOf(point);
    return [clamp(x, this.box.x), clamp(y, this.box.y)];
  };

  /** An outlier is held at the edge, but not in a zoom, which leaves much else outside too. */
  #shows(point, { isAside }) {
    const { ranges, isZoomed } = this.#drawing;
    return (isAside && !isZoomed) || !sideOf(point, ranges);
  }

  #endsOf({ x, y }) {
    return y == null
      ? this.box.y.map((end) => [this.scales.x(x), end])
      : this.box.x.map((end) => [end, this.scales.y(y)]);
  }

  #axes() {
    const [[left, right], [top, bottom]] = [this.box.x, this.box.y];
    const text = (words, x, y, anchor, props) =>
      h("text", { x, y, "text-anchor": anchor, ...props }, words);
    return h(
      "g.axes",
      this.#ticks.y.map(({ value, text: words }) => [
        rule(...this.#endsOf({ y: value }), "rule"),
        text(words, left - 8, this.scales.y(value) + FONT_SIZE / 3, "end"),
      ]),
      rule([left, bottom], [right, bottom], "edge"),
      this.#ticks.x.map(({ value, text: words }) => [
        rule([this.scales.x(value), bottom], [this.scales.x(value), bottom + 4], "edge"),
        text(words, this.scales.x(value), bottom + 18, "middle"),
      ]),
      text(this.#drawing.x, (left + right) / 2, bottom + 39, "middle"),
      text(this.#drawing.y, -(top + bottom) / 2, FONT_SIZE, "middle", { transform: "rotate(-90)" }),
    );
  }

  /** An inner picture cuts off what a zoom leaves outside the box. */
  #line(series) {
    const [[x, right], [y, bottom]] = [this.box.x, this.box.y];
    const box = { x: x - 1, y, width: right - x + 2, height: bottom - y };
    const viewBox = Object.values(box).join(" ");
    return h("svg", { ...box, viewBox }, line(series.points.map(this.#placeOf), series));
  }

  /** A point off the scale is an arrowhead at the edge. */
  #symbols(series) {
    if (!series.symbol) return null;
    const symbolOf = (point) => sideOf(point, this.#drawing.ranges) ?? series.symbol;
    const shown = series.points.filter((point) => this.#shows(point, series));
    return [...Map.groupBy(shown, symbolOf)].map(([symbol, points]) =>
      symbols(points.map(this.#heldInBox), { ...series, symbol }),
    );
  }
}
