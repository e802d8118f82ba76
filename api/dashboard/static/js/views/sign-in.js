// Asking for the token.

import { h } from "../core/dom.js";
import { refresh } from "../core/signals.js";
import { keepToken } from "../core/token.js";
import { field } from "../parts/fields.js";
import { notice, prose } from "../parts/widgets.js";

export function signInView(wasRefused) {
  function submit(event) {
    event.preventDefault();
    keepToken(event.target.elements.token.value.trim());
    refresh();
  }

  const token = {
    name: "token",
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: "[ -~]+",
    title: "A token has only plain letters, digits and signs.",
  };
  return {
    title: () => "Sign in",
    load() {},
    draw: () =>
      h(
        "form.card.lone",
        { onsubmit: submit },
        h("h1", "Sign in"),
        h(
          "p",
          prose(
            "Paste what `rewardtune token` prints. The link that `rewardtune serve` prints works only once.",
          ),
        ),
        wasRefused && notice("bad", "The server did not accept that token."),
        field("Token", h("input", token)),
        h("button.primary", "Sign in"),
      ),
  };
}
