// How names and numbers are written.

export const OUTCOMES = { won: "Won", lost: "Lost", truncated: "Out of turns", error: "Error" };

export const STAGES = {
  training: "Training",
  before: "Before training",
  "warm-start": "After warm start",
  start: "Before RL",
  rl: "After RL",
  evaluation: "Evaluation",
};

export const shortName = (id) => id.replace(/^GymVerse\//, "").replace(/-v0$/, "");

export const whole = (number) => number.toLocaleString("en");

export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

export const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** No value but zero reads as 0. NaN and the infinities come as text, and stay so. */
export function rounded(value) {
  if (typeof value !== "number") return value;
  return String(Number(Math.abs(value) < 1 ? value.toPrecision(3) : value.toFixed(3)));
}

/** When in a run something was played. Rollouts that were pooled go from `first` to `rollout`. */
export function when({ stage, rollout, first = rollout }) {
  if (stage === "training") return first === rollout ? `Rollout ${rollout}` : `Rollouts ${first} to ${rollout}`;
  return stage === "rl" ? `After RL, rollout ${rollout}` : STAGES[stage];
}

/** The success rate, or what there is in its place. */
export function result({ success, reward, errors }) {
  if (success != null) return percent(success);
  if (errors) return counted(errors, "error");
  return reward == null ? "no rate" : `reward ${rounded(reward)}`;
}

export const range = (interval) => interval.map((bound) => `${(100 * bound).toFixed(0)}%`).join(" to ");

export const joined = (parts) => parts.filter(Boolean).join(" · ");
