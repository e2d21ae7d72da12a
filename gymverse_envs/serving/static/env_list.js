// The list of environments, and the search in it.

import { button, byId, keyed, make, redraw } from "./dom.js";
import { shortName } from "./wording.js";

const GROUPS = ["tool", "game", "algo", "logic", "benchmark", "other", "mixture"];

/** Every word must be in the name, the group or the summary. A plural finds the singular. */
function matches(env, words) {
  const text = `${env.id} ${env.group} ${env.summary}`.toLowerCase();
  return words.every((word) => text.includes(word.replace(/(?<=...)s$/, "")));
}

export function drawEnvList(envs, chosenId, onChoose) {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const found = envs.filter((env) => matches(env, words));
  const entry = (env) =>
    keyed(
      env.id,
      button(shortName(env.id), () => onChoose(env), env.id === chosenId ? "entry chosen" : "entry"),
    );
  const sections = [...new Set([...GROUPS, ...found.map((env) => env.group)])].flatMap((group) => {
    const members = found.filter((env) => env.group === group);
    return members.length ? [make("h3", "", group), ...members.map(entry)] : [];
  });
  redraw(byId("envs"), ...(found.length ? sections : [make("p", "note", "No environment matches.")]));
}
