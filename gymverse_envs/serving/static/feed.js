// A part of the page that shows one answer of the server's, and never an answer to an earlier question.

import { say } from "./notices.js";
import { ask } from "./requests.js";

export class Feed {
  #node;
  #part;
  #shown = {};
  #asked = 0;

  /** `part` has `draw(value, isNew)`, and `clear(reason)` for when there is nothing right to show. */
  constructor(node, part) {
    this.#node = node;
    this.#part = part;
  }

  /** Returns the answer, unless the request failed or another has been made since. */
  async load(url) {
    const mine = ++this.#asked;
    this.#node.ariaBusy = url !== this.#shown.url && !this.#shown.isCleared;
    const { value, failure } = await ask("GET", url).then(
      (value) => ({ value }),
      (failure) => ({ failure }),
    );
    if (mine !== this.#asked) return null;
    this.#node.ariaBusy = false;
    if (failure) this.#fail(url, failure);
    else this.#show(url, value);
    return value;
  }

  /** Show nothing, and ignore the answer that may be on its way. */
  close() {
    this.#asked++;
    this.#node.ariaBusy = false;
    this.#clear("");
  }

  #show(url, value) {
    const before = this.#shown;
    this.#shown = { url, text: JSON.stringify(value) };
    say(this, "");
    if (url !== before.url || this.#shown.text !== before.text) this.#part.draw(value, url !== before.url);
  }

  #fail(url, { message, code }) {
    if (code) this.#clear(message);
    else if (url !== this.#shown.url) this.#clear(`${message} Trying again…`);
    else say(this, `${message} What you see may be out of date. Trying again…`);
  }

  #clear(reason) {
    this.#shown = { isCleared: true };
    say(this, "");
    this.#part.clear(reason);
  }
}
