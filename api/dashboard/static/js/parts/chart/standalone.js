// A chart as a file for a paper: with its legend, on white, and with nothing of the page's.

import { h, render } from "../../core/dom.js";
import { KEY_SIZE, paint } from "./marks.js";
import { FONT_SIZE, Plot } from "./plot.js";

const [WIDTH, HEIGHT, MARGIN, ROW] = [640, 360, 12, 20];
const FONT = "Helvetica, Arial, sans-serif";
const NOT_IN_XML = /[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

/** `keys` are {name, swatch}. */
export function standalone(drawing, keys) {
  const placed = inRows(keys);
  const width = Math.max(WIDTH, ...placed.map(({ end }) => end)) + 2 * MARGIN;
  const height = HEIGHT + (placed.at(-1)?.y ?? 0) + ROW + 2 * MARGIN;
  const moved = (x, y, ...content) => h("g", { transform: `translate(${x} ${y})` }, content);
  const entry = ({ name, swatch, x, y }) =>
    moved(x, HEIGHT + 8 + y, swatch, h("text", { x: KEY_SIZE.width + 6, y: FONT_SIZE - 1 }, name));
  const text = { "font-family": FONT, "font-size": FONT_SIZE, fill: paint("text") };
  return inLightColours(
    h(
      "svg",
      { width, height, viewBox: `0 0 ${width} ${height}`, ...text },
      h("title", drawing.label),
      h("rect", { width, height, fill: paint("surface") }),
      moved(MARGIN, MARGIN, new Plot(drawing, WIDTH, HEIGHT).picture(), placed.map(entry)),
    ),
  ).replace(NOT_IN_XML, "\ufffd");
}

function inRows(keys) {
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = `${FONT_SIZE}px ${FONT}`;
  let [end, y] = [0, 0];
  return keys.map((key) => {
    const width = KEY_SIZE.width + Math.ceil(ruler.measureText(key.name).width) + 24;
    if (end > 0 && end + width > WIDTH) [end, y] = [0, y + ROW];
    end += width;
    return { ...key, x: end - width, y, end };
  });
}

/** The browser resolves the page's variables, but only for what is in the page. */
function inLightColours(picture) {
  const holder = document.body.appendChild(document.createElement("div"));
  holder.style.colorScheme = "light";
  render(holder, picture);
  for (const name of ["fill", "stroke"]) {
    for (const node of holder.querySelectorAll(`[${name}]`)) {
      node.setAttribute(name, getComputedStyle(node)[name]);
    }
  }
  holder.remove();
  return new XMLSerializer().serializeToString(holder.firstChild);
}
