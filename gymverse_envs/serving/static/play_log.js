// The playground's transcript, and the status under it.

import { answer, outcomeBadge, said, seen } from "./conversation.js";
import { badge, byId } from "./dom.js";
import { isOver, outcomeOf, totalReward } from "./game.js";
import { joined, rounded, shortName } from "./wording.js";

const NEAR_THE_END_PX = 40;

let shown = [];

function messagesOf({ move, reply }, turns, player) {
  const name = shortName(turns[0].reply.info.env_id ?? "Observation");
  const { info, observation, reward } = reply;
  if (move === undefined) {
    const lacksTask = !observation.includes(info.instructions ?? "");
    return [...(lacksTask ? [seen("Task", info.instructions)] : []), seen(name, observation)];
  }
  const notes = [
    Boolean(reward) && badge(`Reward ${rounded(reward)}`),
    isOver(reply) && outcomeBadge(outcomeOf(turns)),
  ];
  const isValid = info.valid !== false;
  const played = said(player, move, [!isValid && badge("Invalid", "lost")], (isValid && info.action) || null);
  return [played, answer(move, name, observation, notes)];
}

function statusOf(puzzle, turns) {
  const { complexity, max_turns } = turns[0].reply.info;
  const level = complexity || puzzle.level;
  const turn = `turn ${turns.length - 1}${max_turns ? ` of ${max_turns}` : ""}`;
  return joined([`Seed ${puzzle.seed}`, level && `level ${level}`, turn, `reward ${rounded(totalReward(turns))}`]);
}

export function scrollToEnd() {
  byId("transcript").scrollTop = byId("transcript").scrollHeight;
}

/** Only turns that are new are added. The view follows them, unless the reader has scrolled up. */
export function drawLog(puzzle, turns, player) {
  const log = byId("transcript");
  const goesOn = shown.length > 0 && shown.every((turn, index) => turn === turns[index]);
  const follows = !goesOn || log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_THE_END_PX;
  if (!goesOn) log.replaceChildren();
  log.append(...turns.slice(goesOn ? shown.length : 0).flatMap((turn) => messagesOf(turn, turns, player)));
  shown = [...turns];
  byId("status").textContent = statusOf(puzzle, turns);
  if (follows) scrollToEnd();
}
