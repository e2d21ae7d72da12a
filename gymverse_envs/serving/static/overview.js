// The viewer's first screen, which says whether the runs have learnt.

import { curvesOf } from "./curves.js";
import { byId, make, redraw } from "./dom.js";
import { resultsByEnv, resultsByStage } from "./results.js";

export function drawOverview(runs) {
  const [main, ...others] = curvesOf(runs);
  const results = runs.map((run, colour) => resultsByStage(run, colour, runs.length > 1));
  const top = make(
    "div",
    `verdict ${runs.length > 1 || !main ? "stacked" : ""}`,
    make("div", "cards", ...results),
    main,
  );
  redraw(byId("overview"), make("div", "overview", top, resultsByEnv(runs), make("div", "cards", ...others)));
}

export const clearOverview = (reason) => redraw(byId("overview"), make("p", "note failure", reason));
