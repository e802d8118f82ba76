// A chart in the page: it fills its box, and answers the pointer.

import { h, render } from "../../core/dom.js";
import { brief, count, decimal } from "../../core/format.js";
import { clamp } from "./axes.js";
import { Plot } from "./plot.js";

// In pixels.
const REACH = 20;
const SHORTEST_DRAG = 10;

class SvgChart extends HTMLElement {
  #drawing;
  #zoomed = {};
  #plot;
  #picture;
  #pointer = null;
  #dragFrom = null;
  #sizes = new ResizeObserver(() => this.#layOut());

  /** As JSON, so that a poll that changes nothing sets nothing. */
  set drawing(json) {
    const [before, now] = [this.#drawing, JSON.parse(json)];
    if (now.x !== before?.x || now.y !== before.y) this.#zoomed = {};
    this.#drawing = now;
    this.#layOut();
  }

  /** The drawing, as far as the reader has zoomed into it. */
  get shown() {
    const ranges = { ...this.#drawing.ranges, ...this.#zoomed };
    return { ...this.#drawing, ranges, isZoomed: Object.keys(this.#zoomed).length > 0 };
  }

  connectedCallback() {
    this.#sizes.observe(this);
    this.onpointermove = (event) => this.#point(event);
    this.onpointerleave = () => this.#point(null);
    this.onpointercancel = () => (this.#dragFrom = null);
    this.onpointerdown = (event) => this.#press(event);
    this.onpointerup = () => this.#release();
    this.ondblclick = () => this.#zoomTo({});
  }

  disconnectedCallback() {
    this.#sizes.disconnect();
  }

  #layOut() {
    if (!this.isConnected || !this.clientWidth) return;
    this.#plot = new Plot(this.shown, this.clientWidth, this.clientHeight);
    this.#picture = this.#plot.picture();
    this.#draw();
  }

  #draw() {
    const dragged = this.#dragged();
    const near = !dragged && this.#near();
    this.classList.toggle("on-link", Boolean(linkOf(near)));
    render(this, this.#picture, dragged && this.#selection(dragged), near && this.#tip(near));
  }

  #near = () => this.#pointer && this.#plot?.nearest([this.#pointer.x, this.#pointer.y], REACH);

  #point(event) {
    const { left, top } = this.getBoundingClientRect();
    this.#pointer = event && { x: event.clientX - left, y: event.clientY - top };
    this.#draw();
  }

  /** A finger that drags scrolls the page, and the browser then cancels its pointer. */
  #press(event) {
    if (event.button !== 0) return;
    this.setPointerCapture(event.pointerId);
    this.#point(event);
    this.#dragFrom = this.#pointer;
  }

  #release() {
    const dragged = this.#dragged();
    const link = this.#dragFrom && linkOf(this.#near());
    this.#dragFrom = null;
    if (dragged) this.#zoomTo({ ...this.#zoomed, ...this.#rangesOf(dragged) });
    else if (link) location.hash = link;
  }

  /** The pixels that a drag covers, on each axis along which it has gone far enough. */
  #dragged() {
    if (!this.#dragFrom || !this.#pointer) return null;
    const ends = (axis) =>
      [this.#dragFrom, this.#pointer].map((end) => clamp(end[axis], this.#plot.box[axis]));
    const spans = ["x", "y"]
      .map((axis) => [axis, ends(axis).sort(ascending)])
      .filter(([, [from, to]]) => to - from >= SHORTEST_DRAG);
    return spans.length > 0 ? Object.fromEntries(spans) : null;
  }

  #rangesOf(dragged) {
    const ranges = Object.entries(dragged)
      .map(([axis, ends]) => [axis, ends.map(this.#plot.scales[axis].valueAt).sort(ascending)])
      .filter(([, [low, high]]) => high - low > 1e-9 * Math.abs(high));
    return Object.fromEntries(ranges);
  }

  #zoomTo(ranges) {
    this.#zoomed = ranges;
    this.#layOut();
  }

  #selection(dragged) {
    const { x, y } = { ...this.#plot.box, ...dragged };
    const size = { "--width": x[1] - x[0], "--height": y[1] - y[0] };
    return h("div.selection", { "--x": x[0], "--y": y[0], ...size });
  }

  #tip({ series, at, place }) {
    const [x, y] = series.points[at];
    const across = this.#drawing.wholeX ? count(x) : brief(x);
    const text = `${series.labels?.[at] ?? series.name}: ${decimal(y)} at ${across}`;
    const [left, top] = place;
    const isHigh = top < this.clientHeight / 3;
    const props = { class: isHigh && "under", "--share": left / this.clientWidth };
    return h("div.near", { "--x": left, "--y": top }, h("p", props, text));
  }
}

const ascending = (a, b) => a - b;
const linkOf = (near) => near && near.series.links?.[near.at];

customElements.define("svg-chart", SvgChart);
