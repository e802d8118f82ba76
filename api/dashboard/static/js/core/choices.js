// The strategies, rewards, presets and architectures that the server has.

import { get } from "./api.js";

/** Loaded before any view's own data, so a view that has data can read it. */
export let choices = null;
let isCurrent = false;

export async function loadChoices() {
  if (!isCurrent) choices = await get("/choices");
  isCurrent = true;
}

/** While it was out of sight, the server may have started again with other settings. */
export function doubtChoices() {
  isCurrent = false;
}

const named = (list, name) => list.find((each) => each.name === name);

export const strategyNamed = (name) => named(choices.strategies, name);
export const rewardNamed = (name) => named(choices.rewards, name);
