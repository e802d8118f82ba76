// An X-ray, fetched with the token.

import { getFileUrl } from "../core/api.js";
import { h, render } from "../core/dom.js";

export const xray = (route, label) => h("x-ray", { key: route, ".route": route, ".label": label });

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
