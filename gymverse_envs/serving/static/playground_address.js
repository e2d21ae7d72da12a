// The playground's view, which lives in the address: #GymVerse/Sokoban-v0?level=5&seed=42&move=...&move=...

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** A puzzle is `env`, `level` and `seed`, each as text, since JavaScript would round a large seed. */
export function readAddress() {
  const [, env, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  const given = new URLSearchParams(query);
  const puzzle = { env: decoded(env), level: given.get("level") ?? "", seed: given.get("seed") ?? "" };
  return { puzzle, moves: given.getAll("move"), isWatching: given.has("solver") };
}

/** With `isNewStep`, Back returns to the present address. */
export function writeAddress({ puzzle, moves, isWatching }, isNewStep) {
  const fields = [
    ["level", puzzle.level],
    ["seed", puzzle.seed],
    ["solver", isWatching ? "on" : ""],
  ];
  const query = new URLSearchParams([...fields.filter(([, value]) => value), ...moves.map((move) => ["move", move])]);
  const hash = `#${encodeURIComponent(puzzle.env).replaceAll("%2F", "/")}?${query}`;
  if (hash !== location.hash) history[isNewStep ? "pushState" : "replaceState"](null, "", hash);
}
