// The solver's episode, shown one turn at a time.

const PAUSE_MS = 600;

export class SolverReplay {
  #all;
  #shown = 1;
  #timer = null;
  #onChange;

  constructor(puzzle, turns, onChange) {
    this.puzzle = puzzle;
    this.#all = turns;
    this.#onChange = onChange;
  }

  get turns() {
    return this.#all.slice(0, this.#shown);
  }

  get isOver() {
    return this.#shown === this.#all.length;
  }

  get isRunning() {
    return this.#timer !== null;
  }

  run() {
    this.#timer ??= setInterval(() => {
      this.#shown++;
      if (this.isOver) this.stop();
      this.#onChange();
    }, PAUSE_MS);
  }

  stop() {
    clearInterval(this.#timer);
    this.#timer = null;
  }
}
