// How any part asks for the page to be brought up to date, without importing the page.

export const signals = new EventTarget();

/** Draw again from what is known. */
export const redraw = () => signals.dispatchEvent(new Event("redraw"));

/** Ask the server now, without waiting for the next poll. */
export const refresh = () => signals.dispatchEvent(new Event("refresh"));
