// Choosing a path from the server's data folders, for the field that `field` names.

import { get } from "../core/api.js";
import { h, render } from "../core/dom.js";
import { button, notice, prose, tag } from "./widgets.js";

const NO_FOLDERS =
  "This server was given no data folder, so this page can add nothing. In a terminal, " +
  "`rewardtune data add NAME PATH` takes any path, and `rewardtune serve --data-folder DIR` " +
  "offers a folder here.";

/** `what` completes “Browse for …”. */
export const folderBrowser = (field, what, isOpen = false) =>
  h("folder-browser", { key: field, ".field": field, ".what": what, ".isOpen": isOpen });

class FolderBrowser extends HTMLElement {
  #folder = null;
  #containing = "";
  #problem = null;
  #asked = null;

  connectedCallback() {
    this.#setOpen(this.isOpen);
    // A path that is typed is no longer the folder on show.
    this.#input.addEventListener("input", ({ isTrusted }) => {
      if (isTrusted && this.#folder?.path) this.#setOpen(false);
    });
  }

  get #input() {
    return this.closest("form").elements[this.field];
  }

  #setOpen(isOpen) {
    this.isOpen = isOpen;
    this.#draw();
    if (isOpen) this.#list(this.#folder?.path);
  }

  async #list(path, containing = "") {
    const asked = (this.#asked = { path: path ?? "", containing });
    const reply = await get("/data-folders", asked).catch((error) => error);
    if (asked !== this.#asked) return;
    this.#problem = reply instanceof Error && reply.message;
    if (!this.#problem) [this.#folder, this.#containing] = [reply, containing];
    this.#draw();
  }

  #fill(path) {
    this.#input.value = path ?? "";
    this.#input.dispatchEvent(new Event("input", { bubbles: true }));
  }

  #enter(path) {
    this.#fill(path);
    // The button that was pressed is about to go.
    this.querySelector(".folder").focus();
    this.#list(path);
  }

  #choose({ path, is_folder }) {
    if (is_folder) return this.#enter(path);
    this.#fill(path);
    this.#input.focus();
    this.#setOpen(false);
  }

  #draw() {
    const toggle = button(`Browse for ${this.what}`, () => this.#setOpen(!this.isOpen), {
      "aria-expanded": String(this.isOpen),
    });
    const problem = this.#problem && notice("bad", this.#problem);
    render(this, h("div.small", toggle), this.isOpen && [problem, this.#folder && this.#panel()]);
  }

  #panel() {
    const { path, parent, layout, entries, is_cut } = this.#folder;
    if (!path && entries.length === 0) return notice("warn", prose(NO_FOLDERS));
    const item = (entry) =>
      h(
        "li",
        button(entry.name, () => this.#choose(entry), { class: entry.is_folder && "opens" }),
      );
    const filter = {
      key: path,
      placeholder: "Only some are listed. Find a name…",
      "aria-label": "Find a name",
      oninput: ({ target }) => this.#list(path, target.value),
      onkeydown: (event) => void (event.key === "Enter" && event.preventDefault()),
    };
    return h(
      "div.folder",
      { role: "group", "aria-label": "Folder", tabindex: -1 },
      h(
        "header.small",
        path && button("Up", () => this.#enter(parent)),
        h("b", path ?? "The server's data folders"),
        layout && tag(`read as ${layout}`, "good"),
      ),
      (is_cut || this.#containing) && h("input", filter),
      entries.length > 0
        ? h("ul", { key: path }, entries.map(item))
        : h("p.hint", "Nothing to choose. Images are not listed."),
    );
  }
}

customElements.define("folder-browser", FolderBrowser);
