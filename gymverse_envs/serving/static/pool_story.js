// One environment's story: where it came from, when it joined and left, and how the agent has done on it.

import { drawChart } from "./chart.js";
import { openRollout } from "./curves.js";
import { button, byId, byKey, facts, folded, keyed, make } from "./dom.js";
import { messagesOf } from "./episode_pane.js";
import { go } from "./viewer_address.js";
import { counted, joined, result, shortName } from "./wording.js";

const KINDS = new Map([
  ["given", ["Given"]],
  ["stepping_stone", ["Stepping stone", "to"]],
  ["harder", ["Harder relative", "of"]],
  ["new", ["New"]],
]);

export function originOf({ kind, parent }) {
  const [noun, link = "from"] = KINDS.get(kind) ?? [kind];
  return parent ? `${noun} ${link} ${shortName(parent)}` : noun;
}

export function stayOf({ joined: from, left }) {
  const start = from ? `Joined after rollout ${from}` : "Joined at the start";
  return `${start}, and ${left === null ? "is in the pool" : `left after rollout ${left}`}.`;
}

/** A name that opens its environment's story. `place` tells it from other links to the same. */
export function linkTo(env, place) {
  const open = () => {
    go({ env, envs_page: "", from: "", episode: "" });
    byKey(byId("pool"), `member ${env}`)?.focus(); // if it is open already, nothing is drawn anew
  };
  return keyed(`${place} ${env}`, button(shortName(env), open, "link"));
}

function chartOf({ history }, title, figure, unit) {
  const series = [{ name: "", colour: 0, points: history.map((one) => [one.rollout, one[figure]]) }];
  return drawChart({ title, along: "rollout", unit, series, onPick: openRollout });
}

export function storyOf(member) {
  const { history, fault } = member;
  const levels = Object.entries(member.calibration).map(([level, success]) => `level ${level}: ${result({ success })}`);
  const episodes = history.reduce((sum, one) => sum + one.episodes, 0);
  const told = facts({
    Parent: member.parent && linkTo(member.parent, "parent"),
    "Why it was written": member.reason,
    Rules: member.summary,
    "Written in": member.round && `Round ${member.round}`,
    Certificate: member.certificate,
    "Success on joining": joined(levels),
    "First level": member.first_level,
    Stay: stayOf(member),
    "Why it left": member.why_left,
    Played: episodes && counted(episodes, "episode"),
    Fault: fault?.error,
  });
  const charts = [
    chartOf(member, "Success at the highest level", "success", "share"),
    history.some((one) => one.level) && chartOf(member, "Highest level", "level", "level"),
  ];
  const list = button("List its episodes", () => openRollout(""));
  return make(
    "div",
    "story",
    keyed("episodes", list),
    told,
    fault && folded("fault", "The episode in which it failed", make("div", "transcript", ...messagesOf(fault))),
    make("div", "cards", ...charts),
  );
}
