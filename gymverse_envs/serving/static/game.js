// An episode on the server, and the record from which it can be played again.

import { ask } from "./requests.js";

const ROUNDING = 1e-6;

/** Digits go into the JSON as they are, whatever their number. The server says what is wrong with anything else. */
const asJson = (text) => (/^-?[0-9]+$/.test(text) ? BigInt(text) : JSON.stringify(text));

function requestFor({ env, level, seed }) {
  return `{"env_id": ${JSON.stringify(env)}, "seed": ${asJson(seed)}, "complexity": ${level ? asJson(level) : null}}`;
}

export const isOver = (reply) => Boolean(reply.terminated || reply.truncated);

export const totalReward = (turns) => turns.reduce((sum, turn) => sum + (turn.reply.reward ?? 0), 0);

/** Where the environment does not say, a win is what `is_win` in core/outcome.py takes for one. */
export function outcomeOf(turns) {
  const { info, reward, truncated } = turns.at(-1).reply;
  const isPaid = reward >= 1 - ROUNDING || (reward > 0 && Math.abs(totalReward(turns) - 1) <= ROUNDING);
  if (info.success ?? isPaid) return "won";
  return truncated ? "truncated" : "lost";
}

/** The solver's episode, in the form of a game's `turns`. */
export async function demonstration(puzzle) {
  const { steps, ...opening } = await ask("POST", "v1/demonstrations", requestFor(puzzle));
  return [{ reply: opening }, ...steps.map((reply) => ({ move: reply.info.action ?? "", reply }))];
}

export class Game {
  /** The opening, and then each `move` with its `reply`. */
  turns = [];
  #id = null;
  /** Moves whose answer did not arrive. The server may have played one of them. */
  #unanswered = new Set();

  constructor(puzzle) {
    this.puzzle = puzzle;
  }

  /** Moves after the episode's end are left out. */
  static async open(puzzle, moves = []) {
    const game = new Game(puzzle);
    const opening = await ask("POST", "v1/episodes", requestFor(puzzle));
    [game.#id, game.turns] = [opening.id, [{ reply: opening }]];
    try {
      for (const move of moves) if (!game.isOver) await game.#send(move);
    } catch (failure) {
      game.release();
      throw failure;
    }
    return game;
  }

  get moves() {
    return this.turns.slice(1).map((turn) => turn.move);
  }

  get isOver() {
    return isOver(this.turns.at(-1).reply);
  }

  async play(move) {
    try {
      await this.#send(move);
    } catch (failure) {
      if (!["wrong_turn", "finished", "unknown_episode"].includes(failure.code)) throw failure;
      if (!(await this.#fetchLostAnswer())) await this.#replay();
      if (!this.isOver) await this.#send(move);
    }
  }

  release() {
    ask("DELETE", `v1/episodes/${this.#id}`).catch(() => {}); // the server lets it expire otherwise
  }

  async #send(move) {
    const body = JSON.stringify({ action: move, turn: this.turns.length - 1 });
    try {
      this.turns.push({ move, reply: await ask("POST", `v1/episodes/${this.#id}/step`, body) });
      this.#unanswered.clear();
    } catch (failure) {
      if (!failure.code) this.#unanswered.add(move);
      throw failure;
    }
  }

  /** The server answers its last move a second time, and refuses the others. */
  async #fetchLostAnswer() {
    for (const move of this.#unanswered) {
      try {
        await this.#send(move);
        return true;
      } catch (failure) {
        if (!failure.code) throw failure;
      }
    }
    return false;
  }

  /** The episode has expired, or the server has been restarted. */
  async #replay() {
    const again = await Game.open(this.puzzle, this.moves);
    this.release();
    [this.#id, this.turns] = [again.#id, again.turns];
    this.#unanswered.clear();
  }
}
