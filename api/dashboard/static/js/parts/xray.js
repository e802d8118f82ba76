// An X-ray, fetched with the session's key. A click enlarges it.

import { getFileUrl } from "../core/api.js";
import { h, render } from "../core/dom.js";
import { show } from "./dialog.js";

export function xray(route, label) {
  const picture = h("x-ray", { ".route": route, ".label": label });
  return h(
    "button.thumbnail",
    { key: route, title: "Enlarge", onclick: () => show(label, picture) },
    picture,
  );
}

class XRay extends HTMLElement {
  async connectedCallback() {
    try {
      const src = await getFileUrl(this.route);
      render(this, h("img", { src, alt: this.label, onload: () => URL.revokeObjectURL(src) }));
    } catch (error) {
      render(this, h("span", { title: error.message }, "No image"));
    }
  }
}

customElements.define("x-ray", XRay);
