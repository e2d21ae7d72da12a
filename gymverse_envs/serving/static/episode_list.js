// The list of episodes. It follows the newest until the reader settles on a page, and then stays on that page.

import { outcomeBadge } from "./conversation.js";
import { button, byId, byKey, keyed, make, redraw, table, tableRow } from "./dom.js";
import { adjust, currentView, go } from "./viewer_address.js";
import { rounded, shortName, when, whole } from "./wording.js";

const NO_PAGE = { rows: [], start: 0, newer: "", older: "" };
const MOVED = "Those episodes are no longer in the run, so the list starts at the newest.";
// A column that is empty in every row is left out.
const COLUMNS = {
  Environment: (row) =>
    keyed(
      row.key,
      button(shortName(row.env), () => {}, "link"),
    ),
  When: (row) => (row.stage === "evaluation" ? null : when(row)),
  "No.": (row) => row.number,
  Outcome: (row) => outcomeBadge(row.outcome),
  Reward: (row) => rounded(row.reward),
  Score: (row) => rounded(row.score),
  Turns: (row) => row.turns,
  Level: (row) => row.level || null,
  Group: (row) => row.group,
  Task: (row) => [row.task_index, row.task_type].filter((part) => part !== null).join(" ") || null,
  Seed: (row) => row.seed,
};

let page = NO_PAGE;

const topKey = () => page.rows[0]?.key ?? "";

function drawRows(rows) {
  const columns = Object.entries(COLUMNS).filter(([, cell]) => rows.some((row) => cell(row) !== null));
  const lines = rows.map((row) => {
    const line = tableRow(columns.map(([, cell]) => cell(row)));
    line.addEventListener("click", () => go({ from: topKey(), episode: row.key }));
    return line;
  });
  redraw(
    byId("rows"),
    table(
      columns.map(([heading]) => heading),
      lines,
    ),
  );
}

function drawPager(text) {
  byId("range").textContent = text;
  byId("newest").ariaDisabled = page.start === 0;
  byId("newer").ariaDisabled = page.start === 0;
  byId("older").ariaDisabled = !page.older;
}

export function markChosen(key) {
  byId("rows").querySelector(".chosen")?.classList.remove("chosen");
  const line = key ? byKey(byId("rows"), key)?.closest("tr") : null;
  line?.classList.add("chosen");
  return line;
}

export const episodeList = {
  draw(next, isNew) {
    const [before, isAnotherPage] = [page, next.rows[0]?.key !== topKey()];
    const { rows, start, total, is_complete, has_moved } = (page = next);
    if (!rows.length) redraw(byId("rows"), make("p", "note", is_complete ? "No episode matches." : "Reading…"));
    else if (JSON.stringify(rows) !== JSON.stringify(before.rows)) drawRows(rows);
    const all = is_complete ? whole(total) : `${whole(total)} so far`;
    drawPager(rows.length ? `${whole(start + 1)} to ${whole(start + rows.length)} of ${all}` : "");
    const chosen = markChosen(currentView().episode);
    if (isAnotherPage) {
      byId("rows").scrollTop = 0;
      if (isNew) chosen?.scrollIntoView({ block: "nearest" });
    }
    if (has_moved || (isNew && !before.has_moved)) byId("moved").textContent = has_moved ? MOVED : "";
    if (has_moved) adjust({ from: "" });
  },

  clear(reason) {
    page = NO_PAGE;
    redraw(byId("rows"), make("p", "note failure", reason));
    byId("moved").textContent = "";
    drawPager("");
  },
};

export function watchList() {
  const isSettled = () => byId("rows").ariaBusy !== "true";
  const stay = () => isSettled() && !currentView().from && adjust({ from: topKey() });
  byId("rows").addEventListener("scroll", () => byId("rows").scrollTop > 0 && stay());
  byId("rows").addEventListener("focusin", stay);
  byId("newest").addEventListener("click", () => go({ from: "" }));
  byId("newer").addEventListener("click", () => page.start > 0 && go({ from: page.newer }));
  byId("older").addEventListener("click", () => page.older && go({ from: page.older }));
}
