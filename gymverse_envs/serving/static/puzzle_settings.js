// The playground's heading, and the form that chooses a level and a seed.

import { byId, offer } from "./dom.js";
import { joined, shortName } from "./wording.js";

const levelsOf = (env) =>
  new Map([
    ["", "default"],
    ...Array.from({ length: env.max_complexity }, (_, index) => [`${index + 1}`, `${index + 1}`]),
  ]);

export const drawnSeed = () => String(Math.floor(Math.random() * 1e6));

/** The puzzle of that environment which the form describes. */
export function puzzleInForm(env) {
  const level = byId("level").value;
  return {
    env: env.id,
    level: env.has_levels && level ? `${Math.min(level, env.max_complexity)}` : "",
    seed: byId("seed").value.trim() || drawnSeed(),
  };
}

export function drawSettings(env, puzzle, showsSolver) {
  byId("name").textContent = shortName(env.id);
  byId("summary").textContent = env.summary;
  offer(byId("level"), levelsOf(env), puzzle.level);
  byId("level").disabled = !env.has_levels;
  byId("seed").value = puzzle.seed;
  byId("watch").disabled = !(showsSolver && env.has_solver);
  byId("watch").title = showsSolver ? "" : "Start the server with --solver to turn this on.";
  const level = puzzle.level && `level ${puzzle.level}`;
  document.title = joined([shortName(env.id), level, `seed ${puzzle.seed}`, "GymVerse playground"]);
}

/** In a narrow window, the list and the form make way for the game. `id` names the one to show, if any. */
export function unfold(id) {
  for (const other of ["catalogue", "settings"]) {
    byId(other).classList.toggle("unfolded", other === id);
    byId(`show-${other}`).ariaExpanded = other === id;
  }
}

export function watchFolding() {
  for (const id of ["catalogue", "settings"]) {
    byId(`show-${id}`).addEventListener("click", () => unfold(byId(id).classList.contains("unfolded") ? null : id));
  }
}
