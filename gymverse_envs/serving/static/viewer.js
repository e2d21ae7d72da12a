// The run viewer. It shows the view that the address holds, and asks for it again as the runs grow.

import { byId, byKey } from "./dom.js";
import { drawFilters, watchFilters } from "./episode_filters.js";
import { episodeList, markChosen, watchList } from "./episode_list.js";
import { episodePane } from "./episode_pane.js";
import { Feed } from "./feed.js";
import { say } from "./notices.js";
import { clearOverview, drawOverview } from "./overview.js";
import { pool } from "./pool.js";
import { currentView, go, POOL_PAGES, queryOf, tabOf } from "./viewer_address.js";
import { drawHeader } from "./viewer_header.js";

const POLL_MS = 2000;
const LIST_FIELDS = ["run", "env", "stage", "rollout", "outcome", "search", "from"];

let runs = [];
let figuresEnv = null;
let nextPoll = null;
let refreshes = 0;

const list = new Feed(byId("rows"), episodeList);
const episode = new Feed(byId("reading"), episodePane);
const story = new Feed(byId("pool"), pool);
const summary = new Feed(byId("overview"), {
  draw(value) {
    [runs, figuresEnv] = [value, currentView().env];
    const named = (run) => run.problems.map((problem) => (runs.length > 1 ? `${run.name}: ${problem}` : problem));
    say("runs", runs.flatMap(named).join(" "));
    drawOverview(runs);
    drawFrame(currentView());
  },
  clear(reason) {
    figuresEnv = null;
    clearOverview(reason);
    drawFrame(currentView());
  },
});

function drawFrame(view) {
  for (const tab of document.querySelectorAll("main")) tab.hidden = tab.id !== tabOf(view);
  drawHeader(view, runs, figuresEnv === view.env);
  drawFilters(view, runs);
  markChosen(view.episode);
  // In a narrow window, the episode covers the list, and the focus must not stay behind it.
  const wasListFocused = byId("listing").contains(document.activeElement);
  byId("episodes").classList.toggle("is-reading", Boolean(view.episode));
  if (wasListFocused && getComputedStyle(byId("listing")).visibility === "hidden") byId("close").focus();
}

async function refresh() {
  clearTimeout(nextPoll);
  const [mine, view] = [++refreshes, currentView()];
  const isListing = view.tab === "episodes";
  const [found, page] = await Promise.all([
    summary.load(`api/runs?${queryOf(view, ["env"])}`),
    isListing ? list.load(`api/episodes?${queryOf(view, LIST_FIELDS)}`) : list.close(),
    isListing && view.episode ? episode.load(`api/episode?${queryOf(view, ["run", "episode"])}`) : episode.close(),
    view.tab === "pool" ? story.load(`api/pool?${queryOf(view, ["run", "env", ...POOL_PAGES])}`) : story.close(),
  ]);
  const isReading = found?.some((run) => !run.is_read) || page?.is_complete === false;
  if (mine === refreshes) nextPoll = setTimeout(refresh, isReading ? 0 : POLL_MS);
}

function show() {
  drawFrame(currentView());
  refresh();
}

byId("close").addEventListener("click", () => {
  const { episode: key } = currentView();
  go({ episode: "" });
  byKey(byId("rows"), key)?.focus();
});
watchFilters();
watchList();
addEventListener("hashchange", show);
show();
