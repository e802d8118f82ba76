// Numbers, times and names as text.

import { rewardNamed } from "./choices.js";

const NOTHING = "–";
export const withMinusSign = (text) => text.replace("-", "−");

/** A table's columns may have any names. */
export const metricName = (name) => rewardNamed(name)?.title ?? name;

export const decimal = (value, digits = 4) =>
  value == null ? NOTHING : withMinusSign(value.toFixed(digits));

export function signed(value, digits = 4) {
  const rounded = value && Number(value.toFixed(digits));
  return (rounded > 0 ? "+" : "") + decimal(rounded, digits);
}

/** Four digits, for a number of any size. */
export const brief = (value) => withMinusSign(String(Number(value.toPrecision(4))));

export const count = (value) => value.toLocaleString("en-US");
export const plural = (value, one, many = `${one}s`) =>
  `${count(value)} ${value === 1 ? one : many}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const range = (low, high) => (low === high ? low : `${low} to ${high}`);
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
export const settingName = (key) => capitalised(key.replaceAll("_", " ").replace("cuda", "CUDA"));

const TIME_UNITS = [
  { name: "days", seconds: 86_400 },
  { name: "h", seconds: 3600 },
  { name: "min", seconds: 60 },
  { name: "s", seconds: 1, from: 0.1 },
  { name: "ms", seconds: 0.001, from: 0 },
];

export const timeUnit = (seconds) =>
  TIME_UNITS.find((unit) => seconds >= (unit.from ?? 2 * unit.seconds));

export function duration(seconds) {
  if (seconds == null) return NOTHING;
  if (seconds <= 0) return "0\u00a0s";
  const unit = timeUnit(seconds);
  const amount = seconds / unit.seconds;
  return `${amount < 10 ? amount.toFixed(1) : count(Math.round(amount))}\u00a0${unit.name}`;
}

const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const SIZE_UNITS = ["byte", "kilobyte", "megabyte", "gigabyte", "terabyte"];

export function fileSize(bytes) {
  const power = Math.floor(Math.log10(Math.max(bytes, 1)) / 3);
  const style = { style: "unit", unit: SIZE_UNITS[power], unitDisplay: power ? "short" : "long" };
  return (bytes / 1000 ** power).toLocaleString("en-US", { ...style, maximumFractionDigits: 1 });
}

export const moment = (iso) => MOMENT.format(new Date(iso));
