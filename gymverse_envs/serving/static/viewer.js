import { drawChart } from "./chart.js";
import { OUTCOMES, ask, badge, button, byId, make, message, reporting, rounded, say, shortName } from "./common.js";

const POLL_MS = 2000;

let run = { charts: [], envs: [] };
let page = 0;
let opened = null;
let newestListing = 0;

const place = (row) => String(new URLSearchParams({ file: row.file, offset: row.offset }));

function drawCharts() {
  byId("charts").replaceChildren(...run.charts.map((chart) => drawChart(chart, byId("env").value)));
}

async function listEpisodes() {
  const mine = ++newestListing;
  const query = new URLSearchParams({ env: byId("env").value, outcome: byId("outcome").value, page });
  const { total, start, size, rows } = await ask("GET", `api/episodes?${query}`);
  if (mine !== newestListing) return;
  const [from, to, all] = [start + 1, start + rows.length, total].map((number) => number.toLocaleString("en"));
  byId("range").textContent = rows.length ? `${from} to ${to} of ${all}` : "No episodes";
  byId("newer").disabled = page === 0;
  byId("older").disabled = start + size >= total;
  byId("rows").replaceChildren(...rows.map(tableRow));
}

function tableRow(row) {
  const rollout = row.rollout ?? (row.file.startsWith("evaluations") ? "eval" : "");
  const cells = [button(shortName(row.env), () => {}, "link"), rollout, row.level || "", row.turns, rounded(row.reward)];
  const line = make("tr", place(row) === opened ? "chosen" : "");
  line.append(...[...cells, badge(row.outcome)].map((cell) => make("td", "", cell)));
  line.addEventListener("click", reporting(() => openEpisode(row, line)));
  return line;
}

async function openEpisode(row, line) {
  opened = place(row);
  byId("rows").querySelector(".chosen")?.classList.remove("chosen");
  line.classList.add("chosen");
  const episode = await ask("GET", `api/episode?${opened}`);
  if (opened !== place(row)) return;
  const facts = [`seed ${episode.seed}`, row.level && `level ${row.level}`, episode.task_type, episode.agent];
  byId("heading").replaceChildren(
    make("h2", "", episode.name),
    make("span", "faint grow", facts.filter(Boolean).join(" · ")),
    badge(row.outcome),
  );
  const first = episode.steps[0]?.observation ?? episode.final_observation;
  byId("transcript").replaceChildren(
    ...(first.includes(episode.task) ? [] : [message("seen", "Task", episode.task)]),
    ...episode.steps.flatMap(stepMessages),
    message("seen", "Last observation", episode.final_observation),
    ...(episode.error ? [message("seen", "Error", episode.error)] : []),
  );
  byId("transcript").scrollTop = 0;
}

function stepMessages(step, turn) {
  const notes = [badge("plain", `Reward ${rounded(step.reward)}`)];
  if (step.advantage !== undefined) notes.push(badge("plain", `Advantage ${rounded(step.advantage)}`));
  if (!step.valid) notes.push(badge("lost", "Invalid"));
  const reply = message("reply", `Reply ${turn + 1}`, step.response, ...notes);
  reply.append(make("div", "parsed", "Action: ", make("code", "", step.action || "none found")));
  return [message("seen", "Observation", step.observation), reply];
}

async function follow() {
  let pause = POLL_MS;
  try {
    const now = await ask("GET", "api/run");
    say(now.problems.join(" "));
    if (JSON.stringify(now) !== JSON.stringify(run)) await showRun(now);
    if (!now.is_read) pause = 0;
  } catch (error) {
    say(error.message);
  }
  setTimeout(follow, pause);
}

async function showRun(now) {
  if (String(now.envs) !== String(run.envs) || !byId("env").length) {
    const chosen = byId("env").value;
    const options = now.envs.map((env) => new Option(shortName(env), env, false, env === chosen));
    byId("env").replaceChildren(new Option("All environments", ""), ...options);
  }
  run = now;
  byId("name").textContent = run.name;
  byId("totals").textContent = [
    `${run.episodes.toLocaleString("en")} episodes`,
    run.has_rate && `${((100 * run.wins) / run.episodes).toFixed(1)}% won`,
    run.errors && `${run.errors} errors`,
    !run.is_read && "reading…",
  ].filter(Boolean).join(" · ");
  drawCharts();
  await listEpisodes();
}

function turnTo(number) {
  page = number;
  drawCharts();
  return listEpisodes();
}

byId("outcome").append(new Option("Any outcome", ""), ...Object.entries(OUTCOMES).map(([kind, label]) => new Option(label, kind)));
for (const id of ["env", "outcome"]) byId(id).addEventListener("change", reporting(() => turnTo(0)));
byId("newer").addEventListener("click", reporting(() => turnTo(page - 1)));
byId("older").addEventListener("click", reporting(() => turnTo(page + 1)));
follow();
