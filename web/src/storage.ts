// Keeps work in the browser. What a tab shows outlasts a reload, and what has been edited stays until it is deleted.

import { type Work, workFrom } from "./work";

const TAB_KEY: string = "anml.tab";
const SAVED_PREFIX: string = "anml.work.";

export interface Saved {
  key: string;
  /** When it was last edited, in milliseconds. */
  time: number;
  work: Work;
}

/** What a user would miss, unlike a choice of tab. */
function contentOf({ files, flags, entries, accepted, log, source }: Work): string {
  return JSON.stringify([files, flags, entries, accepted, log, source]);
}

function freshKey(): string {
  return `${SAVED_PREFIX}${Date.now()}-${Math.random().toString(36).slice(2)}`;
}

/** A browser may deny all access to its storage, and anything may have written to it. */
function read(storage: () => Storage, key: string): Saved | undefined {
  try {
    const saved = JSON.parse(storage().getItem(key) ?? "") as Saved;
    return { key: saved.key, time: saved.time, work: workFrom(saved.work) };
  } catch {
    return undefined;
  }
}

/** Lists the work that has been edited, the latest first. */
export function savedWork(): Saved[] {
  try {
    const keys: string[] = Object.keys(localStorage).filter((key) => key.startsWith(SAVED_PREFIX));
    const all: Saved[] = keys.flatMap((key) => read(() => localStorage, key) ?? []);
    return all.sort((one, other) => other.time - one.time);
  } catch {
    return [];
  }
}

export function deleteWork({ key }: Saved): void {
  localStorage.removeItem(key);
}

/** Returns what this tab had before a reload, or else the latest work of any. */
export function lastWork(): Saved | undefined {
  return read(() => sessionStorage, TAB_KEY) ?? savedWork()[0];
}

/** Saves the work of this tab. */
export class Keeper {
  #key: string = freshKey();
  #savedContent: string = "";

  /** Goes on with other work. It is `saved` if that is where it comes from. */
  begin(work: Work, saved?: Saved): void {
    this.#key = saved?.key ?? freshKey();
    this.#savedContent = contentOf(work);
  }

  /** Throws if the storage is full or denied. */
  keep(work: Work): void {
    const content: string = contentOf(work);
    if (content !== this.#savedContent) {
      // Another tab may have gone on from the same work, and must not lose its edits.
      const stored: Saved | undefined = read(() => localStorage, this.#key);
      if (stored && contentOf(stored.work) !== this.#savedContent) this.#key = freshKey();
    }
    const text: string = JSON.stringify({ key: this.#key, time: Date.now(), work });
    sessionStorage.setItem(TAB_KEY, text);
    if (content !== this.#savedContent) localStorage.setItem(this.#key, text);
    this.#savedContent = content;
  }
}
