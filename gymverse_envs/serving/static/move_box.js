// What stands under the transcript: the means to move, an episode's ending, or the solver's controls.

import { outcomeBadge } from "./conversation.js";
import { button, byId, byKey, keyed, onSubmit, redraw } from "./dom.js";
import { outcomeOf } from "./game.js";

const MOST_CHOICES = 40;
const EMPTY_VALUES = { string: "", integer: 0, number: 0, boolean: false, array: [], object: {} };

let onMove = null;

/** Show one of the three, or none. If that hides what has the focus, `successor` gets it. */
function reveal(id, successor) {
  const focused = document.activeElement;
  for (const other of ["moving", "ending", "watching"]) byId(other).hidden = other !== id;
  if (byId("controls").contains(focused) && !focused.checkVisibility()) successor.focus();
}

function callOf({ name, parameters }) {
  const values = Object.entries(parameters.properties).map(([key, { type, enum: choices }]) => [
    key,
    choices?.[0] ?? EMPTY_VALUES[type] ?? null,
  ]);
  return JSON.stringify({ name, arguments: Object.fromEntries(values) });
}

function drawChoices(actions) {
  const focused = byId("choices").contains(document.activeElement) && document.activeElement.dataset.key;
  const shown = actions.length <= MOST_CHOICES ? actions : [];
  redraw(
    byId("choices"),
    ...shown.map((action) =>
      keyed(
        action,
        button(action, () => onMove(action), "chip"),
      ),
    ),
  );
  if (focused && !byKey(byId("choices"), focused)) (byId("choices").firstChild ?? byId("action")).focus();
}

export function offerMoves(game, tools) {
  const { reply } = game.turns.at(-1);
  if (game.isOver) {
    byId("outcome").replaceChildren(outcomeBadge(outcomeOf(game.turns)));
    return reveal("ending", byId("ending"));
  }
  drawChoices(reply.info.admissible_actions ?? []);
  const calls = (tools ?? []).map((tool) => new Option(tool.function.name, callOf(tool.function)));
  byId("tools").replaceChildren(new Option("Tools", ""), ...calls);
  byId("tools").hidden = !calls.length;
  reveal("moving", byId("action"));
}

export function offerReplay(replay) {
  byId("pause").textContent = replay.isRunning ? "Stop" : "Go on";
  if (replay.isOver && document.activeElement === byId("pause")) byId("resume").focus();
  byId("pause").hidden = replay.isOver;
  reveal("watching", byId("resume"));
}

/** On a touch screen, focus in the text box would bring up a keyboard over the board. */
export function focusControls() {
  const hasKeyboard = !matchMedia("(pointer: coarse)").matches;
  const wanted = ["pause", "ending", hasKeyboard ? "action" : "transcript"].map(byId);
  wanted.find((node) => node.checkVisibility())?.focus();
}

export function watchMoves(play) {
  onMove = play;
  onSubmit(byId("turn"), () => byId("action").value.trim() && play(byId("action").value));
  byId("tools").addEventListener("change", () => (byId("action").value = byId("tools").value));
  // The second half of a double click would land on whatever the first has brought up.
  const dropRepeat = (event) => {
    if (event.detail < 2 || !event.target.closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  byId("controls").addEventListener("click", dropRepeat, { capture: true });
}
