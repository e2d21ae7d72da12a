// The messages of a conversation, as both pages show them.

import { badge, make } from "./dom.js";
import { partsOf } from "./reply.js";
import { textBlock } from "./text_block.js";
import { OUTCOMES } from "./wording.js";

export const outcomeBadge = (outcome) => badge(OUTCOMES[outcome], outcome);

const message = (kind, label, notes, ...content) =>
  make("div", `message ${kind}`, make("div", "caption", make("span", "", label), ...notes), ...content);

/** What the player was shown. */
export const seen = (label, text, notes = []) => message("seen", label, notes, textBlock(text));

/** The environment's answer to a reply. That to a tool call is the tool's result. */
export function answer(reply, label, text, notes = []) {
  return seen(partsOf(reply).some((part) => part.call) ? "Tool result" : label, text, notes);
}

/** What the player replied. `action` is what the environment made of it, if that is known. */
export function said(label, reply, notes = [], action = null) {
  const parts = partsOf(reply);
  const isPlain = parts.length === 0 || parts[0].text === reply;
  const content = isPlain ? [textBlock(reply)] : [...parts.map(partOfReply), asWritten(reply)];
  const isEvident = action === null || (action !== "" && action === reply.trim());
  const played = !isEvident && make("div", "parsed", "Action: ", make("code", "", action || "none found"));
  return message("reply", label, notes, ...content, played);
}

function partOfReply({ thought, text, call }) {
  if (call) return toolCall(call);
  if (text) return textBlock(text.replace(/^\n+|\n+$/g, ""));
  const details = make("details", "thought", make("summary", "", "Thought"), textBlock(thought.trim()));
  details.open = true;
  return details;
}

function toolCall({ name, values }) {
  const listed = Object.entries(values).flatMap(([key, value]) => [
    make("dt", "", key),
    make("dd", "", textBlock(typeof value === "string" ? value : JSON.stringify(value))),
  ]);
  return make("div", "call", make("span", "faint", "Tool call "), make("code", "", name), make("dl", "", ...listed));
}

const asWritten = (reply) => make("details", "written", make("summary", "", "As written"), make("pre", "", reply));
