import { ask, badge, button, byId, make, message, reporting, rounded, shortName } from "./common.js";

const GROUPS = ["tool", "game", "algo", "logic", "benchmark", "other", "mixture"];
const MOST_CHOICES = 40;
const SOLVER_PAUSE_MS = 500;

let catalogue, chosen;
// Replaced at each start, so that an answer or a demonstration that comes late sees that it is no longer wanted.
let episode = {};

function listEnvs() {
  const words = byId("filter").value.trim().toLowerCase();
  const found = catalogue.envs.filter((env) => `${env.id} ${env.group} ${env.summary}`.toLowerCase().includes(words));
  const entry = (env) => button(shortName(env.id), reporting(() => choose(env)), env === chosen ? "entry chosen" : "entry");
  byId("envs").replaceChildren(
    ...GROUPS.flatMap((group) => {
      const members = found.filter((env) => env.group === group);
      return members.length ? [make("h3", "", group), ...members.map(entry)] : [];
    }),
  );
}

async function choose(env) {
  chosen = env;
  history.replaceState(null, "", `#${encodeURI(env.id)}`);
  byId("name").textContent = env.id;
  byId("summary").textContent = env.summary;
  byId("level").disabled = !env.has_levels;
  byId("watch").disabled = !(catalogue.solver && env.has_solver);
  byId("watch").title = catalogue.solver ? "" : "Start the server with --solver to turn this on.";
  listEnvs();
  await start();
}

function letGo() {
  if (episode.id && !episode.isOver) ask("DELETE", `v1/episodes/${episode.id}`).catch(() => {});
}

function begin(seed) {
  letGo();
  const level = chosen.has_levels && byId("level").value;
  const typed = byId("seed").value;
  seed = typed === "" ? (seed ?? Math.floor(Math.random() * 1e6)) : Number(typed);
  episode = { reward: 0, request: { env_id: chosen.id, seed, ...(level && { complexity: Number(level) }) } };
  byId("transcript").replaceChildren();
  allowMoves(false);
  return episode;
}

function allowMoves(allowed, choices = []) {
  byId("action").disabled = byId("send").disabled = !allowed;
  const shown = allowed && choices.length <= MOST_CHOICES ? choices : [];
  byId("choices").replaceChildren(...shown.map((action) => button(action, reporting(() => play(action)), "chip")));
  if (allowed) byId("action").focus();
}

function show(reply, player, action) {
  const { info } = reply;
  const added = [];
  if (player) added.push(message("reply", player, action, ...(info.valid === false ? [badge("lost", "Invalid")] : [])));
  else if (!reply.observation.includes(info.instructions ?? "")) added.push(message("seen", "Task", info.instructions));
  const notes = reply.reward ? [badge("plain", `Reward ${rounded(reply.reward)}`)] : [];
  episode.isOver = Boolean(reply.terminated || reply.truncated);
  if (episode.isOver) notes.push(badge((info.success ?? reply.reward > 0) ? "won" : reply.truncated ? "truncated" : "lost"));
  added.push(message("seen", shortName(info.env_id ?? chosen.id), reply.observation, ...notes));
  episode.info = info;
  episode.reward += reply.reward ?? 0;
  const limit = info.max_turns ? ` of ${info.max_turns}` : "";
  byId("status").textContent = `Seed ${episode.request.seed} · turn ${info.turn}${limit} · reward ${rounded(episode.reward)}`;
  allowMoves(Boolean(episode.id) && !episode.isOver, info.admissible_actions);
  byId("transcript").append(...added);
  added.at(-1).scrollIntoView({ block: "nearest" });
}

async function start() {
  const mine = begin();
  const started = await ask("POST", "v1/episodes", mine.request);
  if (mine !== episode) return ask("DELETE", `v1/episodes/${started.id}`);
  mine.id = started.id;
  show(started);
}

async function play(action) {
  const mine = episode;
  allowMoves(false);
  try {
    const reply = await ask("POST", `v1/episodes/${mine.id}/step`, { action, turn: mine.info.turn });
    if (mine !== episode) return;
    byId("action").value = "";
    show(reply, "You", action);
  } catch (error) {
    if (mine === episode) allowMoves(true, mine.info.admissible_actions);
    throw error;
  }
}

async function watch() {
  const mine = begin(episode.request?.seed);
  const shown = await ask("POST", "v1/demonstrations", mine.request);
  for (const reply of [shown, ...shown.steps]) {
    if (mine !== episode) return;
    show(reply, reply !== shown && "Solver", reply.info.action);
    await new Promise((resolve) => setTimeout(resolve, SOLVER_PAUSE_MS));
  }
}

const onSubmit = (id, work) =>
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    reporting(work)();
  });

onSubmit("settings", start);
onSubmit("turn", () => play(byId("action").value));
byId("level").append(new Option("default", ""), ...Array.from({ length: 10 }, (_, index) => new Option(index + 1)));
byId("level").addEventListener("change", reporting(start));
byId("watch").addEventListener("click", reporting(watch));
byId("filter").addEventListener("input", listEnvs);
addEventListener("pagehide", letGo);

reporting(async () => {
  catalogue = await ask("GET", "v1/envs");
  const { envs } = catalogue;
  const linked = envs.find((env) => `#${encodeURI(env.id)}` === location.hash);
  await choose(linked ?? envs.find((env) => env.group !== "mixture"));
  document.querySelector(".chosen").scrollIntoView({ block: "center" });
})();
