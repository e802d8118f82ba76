// What a chart's axes span, and where their ticks go. `ranges` hold [low, high] for x and y.

import { withMinusSign } from "../../core/format.js";

// A level or an outlier may stretch an axis to so many times what the rest needs.
const MOST_STRETCH = 2;
const PADDING = 0.05;

export const isWithin = (value, [low, high]) => value >= low && value <= high;
export const clamp = (value, [low, high]) => Math.min(high, Math.max(low, value));
export const axisOf = (level) => (level.y == null ? "x" : "y");

export function chooseRanges(series, levels, fromZero) {
  const main = series.filter(({ isAside }) => !isAside);
  const aside = series.filter(({ isAside }) => isAside);
  function rangeOf(axis, at) {
    const along = (some) => some.flatMap(({ points }) => points.map((point) => point[at]));
    const levelled = levels.filter((each) => axisOf(each) === axis).map((each) => each[axis]);
    // It counts trials or time, of which none is an outlier.
    if (axis === "x" && fromZero) return [0, rangeOver([0, ...along(series)], levelled)[1]];
    return rangeOver(along(main.length > 0 ? main : aside), [...along(aside), ...levelled]);
  }
  return { x: rangeOf("x", 0), y: rangeOf("y", 1) };
}

/** Where a point lies off the scale, if it does. */
export function sideOf([x, y], ranges) {
  if (!isWithin(y, ranges.y)) return y < ranges.y[0] ? "below" : "above";
  if (!isWithin(x, ranges.x)) return x < ranges.x[0] ? "left" : "right";
}

/** Over all `values`, and the nearest of `others` for as long as they do not flatten those. */
function rangeOver(values, others) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values.length ? values : [0, 1]) {
    [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  // Values that differ only by rounding count as one.
  const spanOr = (otherwise) => (high - low > 1e-9 * Math.abs(high) ? high - low : otherwise);
  const [widest, middle] = [MOST_STRETCH * spanOr(Infinity), (low + high) / 2];
  for (const value of others.toSorted((a, b) => Math.abs(a - middle) - Math.abs(b - middle))) {
    const stretched = [Math.min(low, value), Math.max(high, value)];
    if (stretched[1] - stretched[0] <= widest) [low, high] = stretched;
  }
  const padding = PADDING * spanOr(Math.abs(high) || 1);
  return [low - padding, high + padding];
}

/** For the legend, which says where its line lies if that is not drawn. */
export function levelName(level, ranges) {
  const axis = axisOf(level);
  if (isWithin(level[axis], ranges[axis])) return level.name;
  const [lower, higher] = { x: "←→", y: "↓↑" }[axis];
  return `${level.name} (off the scale ${level[axis] < ranges[axis][0] ? lower : higher})`;
}

/** Up to about `most` of {value, text}, in steps of 1, 2 or 5 times a power of ten. */
export function ticks([low, high], most, areWhole) {
  const least = Math.max((high - low) / Math.max(most, 3), areWhole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((times) => times * power >= least);
  const digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  const isPlain = digits <= 6 || Math.max(-low, high) > 1e-3;
  const format = new Intl.NumberFormat(
    "en-US",
    isPlain && step < 1e9
      ? { minimumFractionDigits: digits, maximumFractionDigits: digits }
      : { notation: "scientific", maximumFractionDigits: 12 },
  );
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => {
    const value = (first + at) * step;
    return { value, text: withMinusSign(format.format(value)) };
  });
}

/** A function from `range` to `pixels`, with its inverse as `valueAt`. */
export function scale([low, high], [start, end]) {
  const pixelOf = (value) => start + ((value - low) / (high - low)) * (end - start);
  const valueAt = (pixel) => low + ((pixel - start) / (end - start)) * (high - low);
  return Object.assign(pixelOf, { valueAt });
}
