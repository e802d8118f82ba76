// Light or dark: the system's, until the reader chooses the other.

import { redraw } from "./signals.js";

const KEY = "rewardtune.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (systemIsDark.matches ? "dark" : "light");

export const theme = () => localStorage.getItem(KEY) ?? systemTheme();
export const otherTheme = () => (theme() === "dark" ? "light" : "dark");

export function switchTheme() {
  if (otherTheme() === systemTheme()) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, otherTheme());
  apply();
}

function apply() {
  document.documentElement.style.colorScheme = localStorage.getItem(KEY) ?? "";
  redraw();
}

systemIsDark.addEventListener("change", redraw);
apply();
