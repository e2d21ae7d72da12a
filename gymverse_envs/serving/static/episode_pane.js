// One stored episode, as a conversation.

import { answer, outcomeBadge, said, seen } from "./conversation.js";
import { badge, byId, make } from "./dom.js";
import { counted, joined, rounded, when } from "./wording.js";

const CUT_OFF = { length: "Cut off at the token limit", filter: "Cut off by a filter" };

const fact = (name, value) => value != null && `${name} ${value}`;

function factsOf(episode) {
  const { row } = episode;
  return joined([
    row && `${when(row)}, no. ${row.number}`,
    fact("seed", episode.seed),
    fact("level", episode.complexity || null),
    fact("task", episode.task_index),
    episode.task_type,
    fact("group", episode.group),
    fact("repeat", episode.repeat),
    fact("score", rounded(episode.score)),
    episode.agent,
  ]);
}

function notesOn(step) {
  return [
    badge(`Reward ${rounded(step.reward)}`),
    "advantage" in step && badge(`Advantage ${rounded(step.advantage)}`),
    !step.valid && badge("Invalid", "lost"),
    "cut_off" in step && badge(CUT_OFF[step.cut_off] ?? "Cut off", "truncated"),
    step.dropped_turns > 0 && badge(`${counted(step.dropped_turns, "turn")} left out of its prompt`),
  ];
}

export function messagesOf(episode) {
  const { steps, task, error } = episode;
  const observations = [...steps.map((step) => step.observation), episode.final_observation];
  const turns = steps.flatMap((step, turn) => [
    said(`Reply ${turn + 1}`, step.response, notesOn(step), step.action),
    answer(step.response, "Observation", observations[turn + 1]),
  ]);
  return [
    !observations[0].includes(task) && seen("Task", task),
    seen("Observation", observations[0]),
    ...turns,
    "unplayed_response" in episode &&
      said(`Reply ${steps.length + 1}`, episode.unplayed_response, [badge("Not played")]),
    episode.prompt_too_long && seen("Stopped", "The prompt was over the token limit."),
    error && seen("Error", error),
  ].filter(Boolean);
}

export const episodePane = {
  draw(episode, isNew) {
    const heading = [make("h2", "", episode.name), outcomeBadge(episode.outcome)];
    byId("heading").replaceChildren(...heading, make("p", "faint small", factsOf(episode)));
    if (!isNew) return; // an episode's text never changes, but its place in the run may become known
    byId("transcript").replaceChildren(...messagesOf(episode));
    byId("transcript").scrollTop = 0;
  },

  clear(reason) {
    byId("heading").replaceChildren();
    const note = reason ? make("p", "note failure", reason) : make("p", "note", "Choose an episode to read it.");
    byId("transcript").replaceChildren(note);
  },
};
