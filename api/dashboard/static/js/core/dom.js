// Views describe the page with `h`, and `render` changes only what differs from last time, so a
// poll leaves focus, selection, scroll and typed text alone. Strings only ever become text nodes.

const SVG = "http://www.w3.org/2000/svg";

class Described {
  constructor(selector, props, children) {
    Object.assign(this, { selector, props, children });
  }
}

/**
 * h("td.number", {title: "…"}, ...children). A prop is an attribute, except for `key` (identity
 * among siblings), `on…` (a handler), `.name` (a property) and `--name` (a CSS variable).
 */
export function h(selector, ...children) {
  const props = children[0]?.constructor === Object ? children.shift() : {};
  const classes = [...selector.split(".").slice(1), props.class].filter(Boolean).join(" ");
  return new Described(selector, { ...props, class: classes || null }, children);
}

export function render(parent, ...children) {
  const focused = document.activeElement;
  patchChildren(parent, children);
  // Moving a row, as a sorted table does, takes the focus from what is in it.
  if (focused?.isConnected && document.activeElement === document.body) {
    focused.focus({ preventScroll: true });
  }
}

const shownIn = new WeakMap();
const isShown = (child) => child != null && child !== false && child !== "";

function patchChildren(parent, children) {
  const before = shownIn.get(parent) ?? new Map();
  const after = new Map();
  const counts = new Map();
  for (const child of children.flat(Infinity).filter(isShown)) {
    const kind = child instanceof Described ? `${child.selector} ${child.props.key}` : "text";
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    const identity = `${kind} ${counts.get(kind)}`;
    after.set(identity, patch(parent, before.get(identity), child));
  }
  for (const [identity, { node }] of before) if (!after.has(identity)) node.remove();
  let next = parent.firstChild;
  for (const { node } of after.values()) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
  shownIn.set(parent, after);
}

function patch(parent, shown, child) {
  if (!(child instanceof Described)) {
    const node = shown?.node ?? document.createTextNode("");
    if (node.data !== String(child)) node.data = child;
    return { node };
  }
  const node = shown?.node ?? create(child.selector.split(".")[0], parent);
  // A custom element fills itself.
  if (!node.localName.includes("-")) patchChildren(node, child.children);
  for (const name of Object.keys({ ...shown?.props, ...child.props })) {
    const value = child.props[name];
    if (name !== "key" && value !== shown?.props[name]) setProp(node, name, value);
  }
  return { node, props: child.props };
}

const create = (tag, parent) =>
  document.createElementNS(tag === "svg" ? SVG : parent.namespaceURI, tag);

function setProp(node, name, value) {
  if (name.startsWith("on")) node[name] = value;
  else if (name.startsWith(".")) node[name.slice(1)] = value;
  else if (name.startsWith("--")) node.style.setProperty(name, value ?? "");
  else if (value == null || value === false) node.removeAttribute(name);
  else node.setAttribute(name, value === true ? "" : value);
}
