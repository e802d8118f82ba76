// Signing in, by the printed link or with the token.

import { Refused, signIn } from "../core/api.js";
import { h } from "../core/dom.js";
import { sessionKey } from "../core/session.js";
import { refresh } from "../core/signals.js";
import { field } from "../parts/fields.js";
import { attempt, mark, problemAt } from "../parts/problems.js";
import { notice, prose } from "../parts/widgets.js";

let problem = null;

/** The link that `rewardtune serve` prints ends in #code=CODE. Opening it spends the code. */
export async function signInByLink() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code === null) return;
  history.replaceState(null, "", "#/");
  try {
    await signIn(code);
  } catch (error) {
    if (sessionKey()) return;
    problem = error instanceof Refused ? "That link was used, or has expired." : error.message;
  }
}

export function signInView() {
  async function onsubmit(event) {
    const { token } = event.target.elements;
    const failure = await attempt(event, () =>
      signIn(token.value.trim()).catch((error) => {
        if (error.status !== 401) throw error;
        return problemAt(token, error.message);
      }),
    );
    problem = failure?.control ? null : failure?.text;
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
        { novalidate: true, onsubmit, oninput: ({ currentTarget }) => mark(currentTarget, null) },
        h("h1", "Sign in"),
        h(
          "p",
          prose(
            "Paste what `rewardtune token` prints. The link that `rewardtune serve` prints works only once.",
          ),
        ),
        problem && notice("bad", problem),
        field("Token", h("input", token)),
        h("button.primary", "Sign in"),
      ),
  };
}
