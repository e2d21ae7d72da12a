// The banner above a page. What a source has said stays there until that source says something else.

import { byId } from "./dom.js";

const notices = new Map();

export function say(source, text) {
  notices.set(source, text);
  const all = [...new Set(notices.values())].filter(Boolean).join(" ");
  const banner = byId("problem");
  if (banner.textContent !== all) banner.textContent = all;
  banner.hidden = !all;
}
