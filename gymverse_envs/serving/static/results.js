// The tables of the overview: each run's results by stage, and those by environment.

import { colourClass } from "./chart.js";
import { button, keyed, make, table, tableRow } from "./dom.js";
import { go } from "./viewer_address.js";
import { counted, joined, range, result, rounded, shortName, when } from "./wording.js";

const NO_RATE = "There is no success rate where an episode ended in an error, or where the rewards do not tell a win.";

/** The last evaluation, or else the last rollouts. Evaluations before RL do not speak for a run that has gone on. */
export function latestResult({ results, training }) {
  const evaluated = results.at(-1);
  return evaluated && (evaluated.rollout !== 0 || !training.length) ? evaluated : training.at(-1);
}

function change(now, before) {
  if (now.success == null || before?.success == null) return "";
  const points = (100 * (now.success - before.success)).toFixed(1);
  return Number(points) === 0 ? "no change" : `${points > 0 ? "+" : ""}${points} points`;
}

function stageRows(results) {
  return results.map((one, index) => {
    const detail = joined([one.interval && range(one.interval), one.episodes && counted(one.episodes, "episode")]);
    const label = make("div", "", when(one), make("div", "faint small", detail));
    const gain = make("div", "faint small", change(one, results[index - 1]));
    return tableRow([label, make("div", "figure", make("strong", "", result(one)), gain)]);
  });
}

export function resultsByStage(run, colour, isOneOfSeveral) {
  const lacksRate = run.episodes > 0 && !run.has_rate;
  const unevaluated = !run.results.length && run.training.length > 0;
  return make(
    "section",
    "panel results",
    isOneOfSeveral && make("h2", "", make("i", colourClass(colour)), run.name),
    run.results.length > 0 && table(["Evaluated (95% interval)", "Success"], stageRows(run.results)),
    run.training.length > 0 && table(["In training", "Success"], stageRows(run.training)),
    unevaluated && make("p", "note", "The run has no evaluation yet."),
    lacksRate && make("p", "note", NO_RATE),
    !latestResult(run) && make("p", "note", run.is_read ? "There are no episodes yet." : "Reading…"),
  );
}

function bar(figures, colour) {
  if (!figures) return "";
  const filled = make("i", colourClass(colour));
  filled.style.width = `${100 * (figures.success ?? 0)}%`;
  const node = make(
    "div",
    "rate",
    make("span", "", result(figures)),
    figures.success !== null && make("div", "track", filled),
  );
  node.title = joined([
    figures.interval && range(figures.interval),
    figures.episodes && counted(figures.episodes, "episode"),
  ]);
  return node;
}

/** One run has a column for each of its results. Several have one each, for the latest. */
function columnsOf(runs) {
  if (runs.length === 1) {
    const [{ results, training }] = runs;
    return [...results, ...training.slice(-1)].map((one) => ({ heading: when(one), colour: 0, ...one }));
  }
  return runs.flatMap((run, colour) => {
    const latest = latestResult(run);
    return latest
      ? [{ heading: make("div", "", run.name, make("div", "faint", when(latest))), colour, ...latest }]
      : [];
  });
}

/** Returns null if there are not several environments to compare. */
export function resultsByEnv(runs) {
  const columns = columnsOf(runs);
  const envs = [...new Set(columns.flatMap((column) => Object.keys(column.by_env)))].sort();
  if (envs.length < 2) return null;
  const levelOf = (env) => (runs.length === 1 ? columns.at(-1).by_env[env]?.level : null);
  const hasLevels = envs.some(levelOf);
  const rows = envs.map((env) => {
    const name = keyed(
      `env ${env}`,
      button(shortName(env), () => go({ env, from: "", episode: "" }), "link"),
    );
    const level = hasLevels ? [rounded(levelOf(env))] : [];
    return tableRow([name, ...columns.map(({ by_env, colour }) => bar(by_env[env], colour)), ...level]);
  });
  const headings = ["Environment", ...columns.map((column) => column.heading), ...(hasLevels ? ["Level"] : [])];
  return make("section", "panel by-env", table(headings, rows));
}
