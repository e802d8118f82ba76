// What is wrong with a form, beside the field that it concerns and in the form's own words.
//
// A problem is {text, control}, or {text} if it concerns no one field. A control stands for the
// request's fields that its `data-field` lists, such as "weight.cider", or else for its name.

import { Unreachable } from "../core/api.js";
import { count } from "../core/format.js";

const NO_REPLY = "No reply came from the server. Try again: nothing will be done twice.";

const fieldsOf = (control) => (control.dataset.field ?? control.name).split(" ");
const controlsOf = (form) => [...form.elements].filter((each) => each.name && !each.disabled);

export const labelOf = (control) =>
  control.ariaLabel ?? control.labels[0].querySelector("b, span:not(:has(b))").textContent;

export const problemAt = (control, cause) => ({ control, text: `${labelOf(control)}: ${cause}` });

/**
 * For a form's submit event: gives its data to `send`, unless it has a fault or is being sent.
 * `send` may throw a refusal or return a problem. That is marked, focused and returned.
 */
export async function attempt(event, send) {
  event.preventDefault();
  const form = event.target;
  if (form.ariaBusy) return null;
  form.ariaBusy = "true";
  let problem = invalidIn(form);
  try {
    if (!problem) problem = await send(new FormData(form));
  } catch (error) {
    problem = error instanceof Unreachable ? { text: NO_REPLY } : refusalIn(form, error.message);
  }
  form.ariaBusy = null;
  mark(form, problem);
  if (problem?.control) goTo(problem.control);
  return problem;
}

// The browser's own sentences are in its language, and of a pattern say only that there is one.
const FAULTS = {
  badInput: () => "it must be a number",
  valueMissing: () => "it must be given",
  rangeUnderflow: ({ min }) => `it must be at least ${bound(min)}`,
  rangeOverflow: ({ max }) => `it must be at most ${bound(max)}`,
  stepMismatch: () => "it must be a whole number",
  patternMismatch: ({ title }) => title,
};
const bound = (text) => count(Number(text));

/** What the browser can tell without asking the server. */
export function invalidIn(form) {
  const control = form.querySelector(":is(input, select):invalid");
  if (!control) return null;
  const [, cause] = Object.entries(FAULTS).find(([fault]) => control.validity[fault]) ?? [];
  return problemAt(control, cause?.(control) ?? control.validationMessage);
}

/** The server's refusals start with the field's path, and a semicolon goes before another's. */
export function refusalIn(form, message) {
  const [, path, cause] = message.match(/^([\w.-]+): (.*?)(?:; [\w.-]+: .*)?$/s) ?? [];
  const control = path && concerned(controlsOf(form), path, cause);
  if (!control) return { text: inItsWords(form, message) };
  // A cause may start with the field's name again, and name others of its group.
  const [, group, name] = fieldsOf(control)[0].match(/^([^.]*\.)?(.*)$/s);
  const short = cause.replace(/^([\w.-]+)(:? )/, (start, word, gap) =>
    word !== name ? start : gap === " " ? "it " : "",
  );
  return problemAt(control, inItsWords(form, short, group));
}

function concerned(controls, path, cause) {
  const exact = controls.filter((control) => fieldsOf(control).includes(path));
  const members = controls.flatMap((control) =>
    fieldsOf(control)
      .filter((field) => field.startsWith(`${path}.`))
      .map((field) => ({ control, name: field.slice(path.length + 1) })),
  );
  if (exact.length + members.length === 0) {
    return path.includes(".") && concerned(controls, path.replace(/\.[^.]*$/, ""), cause);
  }
  // Of a group, the cause names the member.
  const words = cause.split(/[^\w.-]+/).map((word) => word.replace(/\.$/, ""));
  const named = members
    .filter(({ control, name }) => control.value && words.includes(name))
    .sort((a, b) => words.indexOf(a.name) - words.indexOf(b.name));
  const all = [...exact, ...members.map(({ control }) => control)];
  return (
    exact.find((control) => control.value && cause.includes(`'${control.value}'`)) ??
    named[0]?.control ??
    all.find((control) => control.value) ??
    all[0]
  );
}

/** As “Most trials” for `max_trials`. */
function inItsWords(form, text, group = "") {
  return text.replace(/\b[a-z]+_[a-z_]+\b/g, (name) => {
    const isNamed = (field) => field === name || field === group + name;
    const control = controlsOf(form).find((each) => fieldsOf(each).some(isNamed));
    return control ? `“${labelOf(control)}”` : name;
  });
}

const marks = new WeakMap();
let serial = 0;

/** In place of the form's last problem. Without one, the mark is only cleared. */
export function mark(form, problem) {
  const [last, { control, text }] = [marks.get(form), problem ?? {}];
  if (last?.control === control && last?.text === text) return;
  last?.note.remove();
  for (const name of ["aria-invalid", "aria-describedby"]) last?.control.removeAttribute(name);
  marks.delete(form);
  if (!control) return;
  const note = document.createElement("p");
  Object.assign(note, { id: `problem-${++serial}`, className: "problem", role: "alert" });
  note.textContent = text;
  control.closest(".field, .row, .choice, .options").append(note);
  control.setAttribute("aria-invalid", "true");
  control.setAttribute("aria-describedby", note.id);
  unfold(control);
  marks.set(form, { control, text, note });
}

export function goTo(control) {
  unfold(control);
  control.scrollIntoView({ block: "center" });
  control.focus({ preventScroll: true });
}

export const unfold = (control) => control.closest("details")?.setAttribute("open", "");
