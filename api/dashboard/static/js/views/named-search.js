// An address may give a search's name, or the start of its id. It leads to the one with the id,
// which outlasts a renaming.

import { get, Refused } from "../core/api.js";
import { h } from "../core/dom.js";
import { address, searchLink } from "../core/router.js";
import { loading } from "../parts/widgets.js";

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // Typed with a bare %.
  }
}

export function namedSearchView(name, rest = "") {
  const { path, query } = address();
  let candidates = null;

  async function load() {
    try {
      const { id } = await get(`/searches/${encodeURIComponent(decoded(name))}`);
      if (address().path !== path) return;
      location.replace(`${searchLink(id)}${rest}${query.size ? `?${query}` : ""}`);
    } catch (error) {
      if (!(error instanceof Refused && error.status === 409)) throw error;
      candidates = error.message;
    }
  }

  const linked = (part, at) => (at % 2 ? h("a", { href: searchLink(part) + rest }, part) : part);
  const draw = () =>
    candidates
      ? h(
          "section.card.lone",
          h("h1", "Which search?"),
          h("p", candidates.split(/\b([0-9a-f]{10})\b/).map(linked)),
        )
      : loading();

  return { title: () => "Search", load, draw };
}
