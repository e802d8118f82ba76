// Modal dialogs. They live outside the view, so polling never touches them, but end with it.

import { h, render } from "../core/dom.js";
import { refresh } from "../core/signals.js";
import { attempt, mark } from "./problems.js";
import { button, notice, prose } from "./widgets.js";

function open(title) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  dialog.ariaLabel = title;
  dialog.onclose = () => dialog.remove();
  return dialog;
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

export function show(title, content) {
  const dialog = open(title);
  const close = button("Close", () => dialog.close());
  render(dialog, h("div.stack", h("h2", title), content, h("div.actions", close)));
  dialog.showModal();
}

const showFailure = (action, text) => show(`${action} failed`, notice("bad", prose(text)));

/** A form that stays open, showing the cause, for as long as `submit` fails. */
export function ask({ title, text, fields, verb, submit }) {
  const dialog = open(title);

  async function onsubmit(event) {
    const problem = await attempt(event, async (data) => {
      await submit(data);
      dialog.close();
      refresh();
    });
    if (!problem) return;
    // It may have been closed while the server was thinking.
    if (dialog.open) draw(!problem.control && problem.text);
    else showFailure(verb, problem.text);
  }

  function oninput({ currentTarget: form }) {
    mark(form, null);
    draw();
  }

  function draw(problem) {
    const buttons = [button("Close", () => dialog.close()), h("button.primary", verb)];
    const failure = problem && notice("bad", prose(problem));
    const content = [h("h2", title), h("p.muted", text), fields, failure];
    const props = { novalidate: true, oninput, onsubmit };
    render(dialog, h("form.stack", props, content, h("div.actions", buttons)));
  }

  draw();
  dialog.showModal();
}

/** A button that does `action` once at a time, and says why if it fails. */
export function actionButton(label, action, props) {
  async function onclick({ currentTarget: pressed }) {
    if (pressed.ariaBusy) return;
    pressed.ariaBusy = "true";
    try {
      await action();
    } catch (error) {
      showFailure(label, error.message);
    }
    pressed.ariaBusy = null;
    refresh();
  }
  return button(label, onclick, props);
}
