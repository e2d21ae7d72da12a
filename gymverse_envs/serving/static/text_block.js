// Text as it was written. Sentences wrap, but boards and tables scroll sideways, so that their columns line up.

import { make } from "./dom.js";

const COLUMN_GAP = /\S {2,}\S|\s\|\s/;
const WORD = /\p{L}{3,}/gu;

function isLaidOut(line) {
  const marks = line.replace(/\s/g, "");
  const inWords = (line.match(WORD) ?? []).join("");
  return marks !== "" && (marks === line.trim() || COLUMN_GAP.test(line) || 2 * inWords.length < marks.length);
}

export function textBlock(text) {
  const runs = [];
  for (const line of text.split(/(?<=\n)/)) {
    const laidOut = isLaidOut(line);
    if (runs.at(-1)?.laidOut !== laidOut) runs.push({ laidOut, lines: [] });
    runs.at(-1).lines.push(line);
  }
  const block = make("pre");
  for (const { laidOut, lines } of runs) {
    block.append(laidOut && lines.length > 1 ? make("span", "grid", lines.join("")) : lines.join(""));
  }
  return block;
}
