// Copies of what the server holds, fetched again only when they may have changed.

import { getPage } from "./api.js";
import { redraw } from "./signals.js";

const REST_PER_WORK = 10;

export class Remote {
  value = null;
  #version;
  #restsUntil = 0;

  /** Fetch, unless this version is here or on its way. Only the newest request is kept. */
  async sync(version, fetch) {
    if (version === this.#version) return;
    this.#version = version;
    const began = performance.now();
    try {
      const value = await fetch();
      if (version !== this.#version) return;
      this.value = value;
    } catch (error) {
      if (version === this.#version) this.#version = undefined;
      throw error;
    }
    this.#restsUntil = performance.now() + REST_PER_WORK * (performance.now() - began);
    redraw();
  }

  /** For what changes without a revision. */
  fetch(fetch) {
    return this.sync(Symbol(), fetch);
  }

  /** What is slow to compute, such as a huge search's analysis, should wait for this. */
  get isRested() {
    return performance.now() >= this.#restsUntil;
  }
}

/** One page of a list whose items carry a revision. After the first fetch, only changes travel. */
export class LivePage extends Remote {
  #path;
  #identity;

  constructor(path, identity) {
    super();
    this.#path = path;
    this.#identity = identity;
  }

  /** `revision` is the list's latest, if the caller knows it. */
  follow(query, revision) {
    const text = JSON.stringify(query);
    return this.sync(revision ? `${text} ${revision}` : Symbol(), async () => {
      const held = this.value?.query === text ? this.value : null;
      return { ...(await this.#updated(held, query, revision ?? 0)), query: text };
    });
  }

  async #updated(held, query, revision) {
    if (held) {
      const since = { ...query, offset: 0, changed_after: held.revision };
      const { items: changes, total } = await getPage(this.#path, since);
      revision = latest(changes, Math.max(revision, held.revision));
      // A newcomer may have taken the place of one that was deleted, or no longer matches.
      const shown = new Set(held.items.map((item) => item[this.#identity]));
      const mayMove = changes.some((item) => query.sort || !shown.has(item[this.#identity]));
      if (total === held.total && changes.length < query.limit && !mayMove) {
        const changed = new Map(changes.map((item) => [item[this.#identity], item]));
        const items = held.items.map((item) => changed.get(item[this.#identity]) ?? item);
        return { ...held, items, revision };
      }
    }
    const page = await getPage(this.#path, query);
    return { ...page, revision: latest(page.items, revision) };
  }
}

const latest = (items, revision) => Math.max(revision, ...items.map((item) => item.revision));
