// The playground. What it shows changes only once the server has agreed, so a failure leaves the game as it was.

import { byId, onSubmit } from "./dom.js";
import { drawEnvList } from "./env_list.js";
import { Game, demonstration } from "./game.js";
import { focusControls, offerMoves, offerReplay, watchMoves } from "./move_box.js";
import { say } from "./notices.js";
import { drawLog, scrollToEnd } from "./play_log.js";
import { readAddress, writeAddress } from "./playground_address.js";
import { drawSettings, drawnSeed, puzzleInForm, unfold, watchFolding } from "./puzzle_settings.js";
import { ask } from "./requests.js";
import { SolverReplay } from "./solver_replay.js";

let catalogue = null;
let game = null;
let replay = null;
let movingGame = null;
let requests = 0;

const envOf = (puzzle) => catalogue.envs.find((env) => env.id === puzzle.env);
const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

function drawTurns() {
  const { puzzle, turns } = replay ?? game;
  if (replay) offerReplay(replay);
  else offerMoves(game, envOf(puzzle).tools);
  drawLog(puzzle, turns, replay ? "Solver" : "You");
}

function remember(isNewStep) {
  const { puzzle } = replay ?? game;
  writeAddress(
    { puzzle, moves: isSame(puzzle, game.puzzle) ? game.moves : [], isWatching: Boolean(replay) },
    isNewStep,
  );
}

/** Put a game on show, or the solver's replay in front of it. */
function present(nextGame, nextReplay, isNewStep) {
  if (game !== nextGame) game?.release();
  replay?.stop();
  [game, replay] = [nextGame, nextReplay];
  replay?.run();
  const { puzzle } = replay ?? game;
  remember(isNewStep);
  unfold(null);
  drawSettings(envOf(puzzle), puzzle, catalogue.solver);
  listEnvs();
  drawTurns();
  focusControls();
}

/** `work` gets a function that says whether nothing else has been asked for since. */
async function attempt(work) {
  const mine = ++requests;
  say("request", "");
  try {
    await work(() => mine === requests);
  } catch (failure) {
    if (mine !== requests) return;
    say("request", failure.message);
    if (game) remember(false);
    else unfold("catalogue");
  }
}

const replayOf = async (puzzle) => new SolverReplay(puzzle, await demonstration(puzzle), drawTurns);

function start(puzzle) {
  return attempt(async (isWanted) => {
    const opened = await Game.open(puzzle);
    if (isWanted()) present(opened, null, true);
    else opened.release();
  });
}

function watch(puzzle) {
  return attempt(async (isWanted) => {
    const made = await replayOf(puzzle);
    if (isWanted()) present(game, made, true);
  });
}

function openAddress() {
  return attempt(async (isWanted) => {
    const { puzzle, moves, isWatching } = readAddress();
    catalogue ??= await ask("GET", "v1/envs");
    listEnvs();
    puzzle.env ||= catalogue.envs.find((env) => env.group !== "mixture").id;
    puzzle.seed ||= drawnSeed();
    const made = isWatching ? await replayOf(puzzle) : null;
    const isOpen = game && isSame([game.puzzle, game.moves], [puzzle, moves]);
    const opened = isOpen ? game : await Game.open(puzzle, moves);
    if (!isWanted()) return isOpen || opened.release();
    present(opened, made, false);
    document.querySelector(".chosen")?.scrollIntoView({ block: "center" });
  });
}

async function play(move) {
  if (movingGame === game) return;
  const mine = (movingGame = game);
  say("request", "");
  const failure = await mine.play(move).catch((error) => error);
  if (movingGame === mine) movingGame = null;
  if (mine !== game) return;
  if (failure)
    say("request", `${failure.message}${failure.code ? "" : " Send a move again, and the page will catch up."}`);
  else if (byId("action").value === move) byId("action").value = "";
  remember(false);
  drawTurns();
  scrollToEnd();
}

function choose(env) {
  if (env.id === (replay ?? game)?.puzzle.env) unfold(null);
  else start(puzzleInForm(env));
}

const listEnvs = () => catalogue && drawEnvList(catalogue.envs, (replay ?? game)?.puzzle.env, choose);
const inForm = () => puzzleInForm(envOf(game.puzzle));
const onClick = (id, work) => byId(id).addEventListener("click", () => game && work());

onSubmit(byId("settings"), () => (game ? start(inForm()) : openAddress()));
onClick("shuffle", () => start({ ...inForm(), seed: drawnSeed() }));
onClick("watch", () => watch(inForm()));
onClick("again", () => start(game.puzzle));
onClick("next", () => start({ ...game.puzzle, seed: drawnSeed() }));
onClick("resume", () => present(game, null, true));
onClick("pause", () => {
  if (replay.isRunning) replay.stop();
  else replay.run();
  drawTurns();
});
byId("filter").addEventListener("input", listEnvs);
watchMoves(play);
watchFolding();
addEventListener("hashchange", openAddress);
// A page that the browser keeps in its cache may come back, and then needs its episode.
addEventListener("pagehide", (event) => event.persisted || game?.release());
openAddress();
