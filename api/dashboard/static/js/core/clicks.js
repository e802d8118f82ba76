// A double click is one click. Its second would land on whatever the first has brought there:
// Resume in the place of Cancel, a dialog's button, a link of the next view.

let last = null;

export function ignoreSecondClick(event) {
  const control = event.target.closest("button, a, summary");
  // One link may be followed again and again, as a pager's is.
  const isSecond = event.detail > 1 && control && (control !== last || control.matches("button"));
  if (!isSecond) return void (last = control);
  event.preventDefault();
  event.stopPropagation();
}
