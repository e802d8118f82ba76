// The address after the # names the view, and its query holds the view's sorting and paging.

export function address() {
  const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  return { path: path || "/", query: new URLSearchParams(query) };
}

export const searchLink = (id) => `#/searches/${id}`;
export const trialLink = (id, number) => `${searchLink(id)}/trials/${number}`;
export const generateLink = (model) => `#/generate?${new URLSearchParams({ model })}`;
export const previewLink = (dataset) => `#/preview/${encodeURIComponent(dataset)}`;
export const compareLink = (ids) => `#/compare?ids=${ids.map(encodeURIComponent).join(",")}`;

/** The present view, or that at `path`, with some of the query changed. A null removes a name. */
export function linkWith(changes, path = address().path) {
  const { query } = address();
  for (const [name, value] of Object.entries(changes)) {
    if (value == null) query.delete(name);
    else query.set(name, value);
  }
  return `#${path}${query.size ? "?" : ""}${query.toString().replaceAll("%2C", ",")}`;
}

/** The slice of a list that the query's `name` asks for. */
export function pageInAddress(name, limit) {
  const number = Number(address().query.get(name));
  return { offset: Number.isInteger(number) && number > 1 ? (number - 1) * limit : 0, limit };
}
