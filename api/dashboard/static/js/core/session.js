// The key that this browser was given at sign-in. All tabs of the origin share it.

const ITEM = "rewardtune.session";

// Where 0.1.0 kept the token itself.
localStorage.removeItem("rewardtune.token");

export const sessionKey = () => localStorage.getItem(ITEM);

let hadSession = sessionKey() !== null;

export function keepKey(key) {
  localStorage.setItem(ITEM, key);
  followSession();
}

export function forgetKey() {
  localStorage.removeItem(ITEM);
  followSession();
}

/** Only a reload drops all that a page holds: dialogs, replies, a token typed into /docs. */
function followSession() {
  if (hadSession && sessionKey() === null) location.reload();
  hadSession = sessionKey() !== null;
}

addEventListener("storage", followSession);
// A page that Back or Forward brings back has missed the events meanwhile.
addEventListener("pageshow", followSession);
