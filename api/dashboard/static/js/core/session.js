// The token that the routes ask for. It is kept per origin, so links open in new tabs too.

const KEY = "rewardtune.token";

export const storedToken = () => localStorage.getItem(KEY);
export const keepToken = (token) => localStorage.setItem(KEY, token);
export const forgetToken = () => localStorage.removeItem(KEY);

/** The link that `rewardtune serve` prints redirects to #token=TOKEN. */
export function takeTokenFromAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return;
  keepToken(token);
  history.replaceState(null, "", "#/");
}
