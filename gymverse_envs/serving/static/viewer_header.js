// What the viewer shows above every tab, and in its title.

import { byId, offer } from "./dom.js";
import { latestResult } from "./results.js";
import { queryOf, tabOf } from "./viewer_address.js";
import { counted, joined, result, shortName, when } from "./wording.js";

function totalsOf(run) {
  const latest = latestResult(run);
  return joined([
    latest && `${when(latest)}: ${result(latest)}${latest.success === null ? "" : " won"}`,
    `${counted(run.episodes, "episode")} in all`,
    run.errors && counted(run.errors, "error"),
    !run.is_read && "reading…",
  ]);
}

/** `runs` are those last heard of. `hasFigures` is false while their figures are not those of the view. */
export function drawHeader(view, runs, hasFigures) {
  const tab = tabOf(view);
  const chosen = runs.filter((run) => run.name === (view.run || runs[0].name));
  const shown = tab === "overview" ? runs : chosen;
  const names = shown.map((run) => run.name).join(", ");
  const envs = [...new Set(runs.flatMap((run) => run.envs))].sort();
  offer(byId("env"), new Map([["", "All environments"], ...envs.map((env) => [env, shortName(env)])]), view.env);
  byId("name").textContent = names;
  byId("totals").textContent = hasFigures && shown.length === 1 ? totalsOf(shown[0]) : "";
  const evolving = [...chosen, ...runs].find((run) => run.has_pool);
  const inOtherRun = evolving && evolving !== chosen[0] && { run: evolving.name, from: "", episode: "" };
  const links = { overview: { tab: "" }, pool: { tab: "pool", ...inOtherRun }, episodes: { tab: "episodes" } };
  for (const [name, changes] of Object.entries(links)) {
    byId(`to-${name}`).href = `#${queryOf({ ...view, envs_page: "", ...changes })}`;
    byId(`to-${name}`).ariaCurrent = name === tab ? "page" : null;
  }
  byId("to-pool").hidden = !evolving && tab !== "pool";
  const place = { pool: "Pool", episodes: view.episode ? "Episode" : "Episodes" }[tab];
  document.title = joined([names, shortName(view.env), place, "GymVerse viewer"]);
}
