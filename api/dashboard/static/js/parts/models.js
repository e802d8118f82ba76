// The trained models that a user can choose among.

import { getEvery } from "../core/api.js";
import { titleOf } from "../core/searches.js";

/** Each search's winner and each base, as {name, label}. */
export async function fetchModels() {
  const [searches, bases] = await Promise.all([getEvery("/searches"), getEvery("/bases")]);
  return [
    ...searches
      .filter(({ answer_budget, plan, best }) => answer_budget && plan.training && best)
      .map((search) => ({
        name: search.id,
        label: `Winner of ${titleOf(search)}, trial ${search.best.trial}`,
      })),
    ...bases
      .filter(({ status }) => status === "finished")
      .map(({ name }) => ({ name, label: `Base ${name}` })),
  ];
}
