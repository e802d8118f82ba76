// An X-ray, fetched with the session's key. A click enlarges it.

import { getFileUrl, Unreachable } from "../core/api.js";
import { h, render } from "../core/dom.js";
import { show } from "./dialog.js";

const RETRY_MS = 1500;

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
      // A proxy answers for a server that is away with 502 to 504.
      const mayPass = error instanceof Unreachable || error.status > 501;
      render(this, h("span", { title: error.message }, mayPass ? "Reconnecting…" : "No image"));
      if (mayPass) setTimeout(() => this.isConnected && this.connectedCallback(), RETRY_MS);
    }
  }
}

customElements.define("x-ray", XRay);
