// The controls that narrow the list of episodes.

import { byId, offer } from "./dom.js";
import { adjust, currentView, go, tabOf } from "./viewer_address.js";
import { OUTCOMES, STAGES } from "./wording.js";

const TYPING_PAUSE_MS = 250;
const TYPED = ["rollout", "search"];
const EVALUATIONS = ["before", "warm-start", "rl"];
// Another list has other pages, and the open episode may not be in it.
const AFRESH = { from: "", episode: "", envs_page: "" };

const typing = new Map();

export function drawFilters(view, runs) {
  const stages = ["training", ...EVALUATIONS].map((stage) => [stage, STAGES[stage]]);
  const isTrained = runs.some((run) => run.rollouts.length || run.evaluations.some((one) => one.rollout !== null));
  offer(byId("run"), new Map(runs.map(({ name }) => [name, name])), view.run || (runs[0]?.name ?? ""));
  offer(byId("stage"), new Map([["", "Any stage"], ...stages]), view.stage);
  offer(byId("outcome"), new Map([["", "Any outcome"], ...Object.entries(OUTCOMES)]), view.outcome);
  byId("run").hidden = tabOf(view) === "overview" || (runs.length < 2 && byId("run").length < 2);
  for (const name of ["stage", "rollout"]) byId(name).hidden = !isTrained && !view[name];
  for (const name of TYPED) if (!typing.has(name) && byId(name).value !== view[name]) byId(name).value = view[name];
}

function apply(name) {
  typing.delete(name);
  // The letters of one word make one step of the history.
  const write = currentView()[name] && byId(name).value ? adjust : go;
  write({ [name]: byId(name).value, ...AFRESH });
}

export function watchFilters() {
  for (const name of ["env", "run", "stage", "outcome"]) {
    byId(name).addEventListener("change", () => go({ [name]: byId(name).value, ...AFRESH }));
  }
  for (const name of TYPED) {
    byId(name).addEventListener("input", () => {
      clearTimeout(typing.get(name));
      typing.set(name, setTimeout(apply, TYPING_PAUSE_MS, name));
    });
  }
}
