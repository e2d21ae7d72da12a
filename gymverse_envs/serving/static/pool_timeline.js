// A row for each environment that the pool has had, with a bar for its stay. All rows share one axis of rollouts.

import { button, keyed, make, shape } from "./dom.js";
import { originOf, stayOf, storyOf } from "./pool_story.js";
import { horizontal } from "./scales.js";
import { go } from "./viewer_address.js";
import { joined, result, shortName } from "./wording.js";

const MOST_INDENTS = 5;
const LEAST_LABEL_GAP = 5;
const LEGEND =
  "A bar runs from the rollout at which an environment joined to that at which it left. The number above it is the " +
  "highest level played, and it is filled as high as the success at that level. Grey is what was played after it " +
  "left. Choose a name to read its story.";

/** Where the level changes, unless that is too near the label before. */
function levelLabels(periods) {
  const kept = [];
  for (const one of periods) {
    const last = kept.at(-1);
    if (one.level && (!last || (one.level !== last.level && one.from - last.from >= LEAST_LABEL_GAP))) kept.push(one);
  }
  return kept.map(({ from, level }) => shape("text", { x: `${from}%`, y: -2 }, level));
}

function stayBar(member, { rollouts, period }, axis) {
  const [start, end] = [member.joined, member.left ?? rollouts].map(axis.place);
  const periods = member.history.map((one, index) => {
    const began = Math.max(member.joined, one.rollout - period, member.history[index - 1]?.rollout ?? 0);
    return { ...one, from: axis.place(began), to: axis.place(one.rollout) };
  });
  const column = ({ from, to, success }) => `M${from} 1V${1 - (success ?? 0)}H${to}V1z`;
  const area = (isShown, kind) => shape("path", { class: kind, d: periods.filter(isShown).map(column).join("") });
  // A retired environment may still play a small share.
  const areas = [area((one) => one.from < end, "playing"), area((one) => one.from >= end, "retired")];
  return shape(
    "svg",
    { class: "stay", role: "img", "aria-label": stayOf(member) },
    shape("rect", { x: `${start}%`, width: `${Math.max(0.3, end - start)}%`, height: "100%" }),
    shape("svg", { viewBox: "0 0 100 1", preserveAspectRatio: "none" }, ...areas),
    ...levelLabels(periods),
  );
}

function row(member, story, axis) {
  const isOpen = member.name === story.chosen?.name;
  const changes = isOpen
    ? { env: "", envs_page: String(story.environments.number) }
    : { env: member.name, envs_page: "" };
  const toggle = button(shortName(member.name), () => go({ ...changes, from: "", episode: "" }), "link");
  toggle.ariaExpanded = isOpen;
  const label = make("div", "", keyed(`member ${member.name}`, toggle), make("div", "faint small", originOf(member)));
  label.style.paddingLeft = `${12 * Math.min(member.depth, MOST_INDENTS)}px`;
  const last = member.history.at(-1);
  const state = joined([last?.level && `level ${last.level}`, member.left !== null && "retired"]);
  const latest = make("div", "latest", last && result(last), make("div", "faint small", state));
  const line = make("div", `lane ${isOpen ? "chosen" : ""}`, label, stayBar(member, story, axis), latest);
  return make("li", "", line, isOpen && storyOf(story.chosen));
}

export function timeline(story) {
  const members = story.environments.rows;
  const ends = members.flatMap((one) => [one.left ?? one.joined, one.history.at(-1)?.rollout ?? 0]);
  const axis = horizontal([0, 1, story.rollouts, ...ends]);
  const tick = (value) => shape("text", { x: `${axis.place(value)}%`, y: 12, "text-anchor": "middle" }, value);
  const ticks = shape("svg", { "aria-hidden": true }, ...axis.ticks.map(tick));
  const headings = [make("div", "", "By rollout"), ticks, make("div", "latest", "Latest")];
  const head = make("div", "lane axis faint small", ...headings);
  const rows = members.map((member) => row(member, story, axis));
  return make("div", "timeline", make("p", "note small", LEGEND), head, make("ul", "", ...rows));
}
