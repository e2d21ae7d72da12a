// What each round of an evolving run did to the pool, the newest first.

import { facts, folded, make, table, tableRow } from "./dom.js";
import { linkTo } from "./pool_story.js";
import { result, shortName, whole } from "./wording.js";

const stacked = (nodes) => (nodes.length ? make("div", "stack", ...nodes) : null);

const titled = (title, detail) => make("div", "", title, make("div", "faint small", detail));

const names = (field) => (round) => stacked(round[field].map((env) => linkTo(env, `${field} ${round.round}`)));

function rejections({ round, rejected }) {
  const one = ({ name, stage, reason }, index) =>
    folded(`rejected ${round} ${index}`, `${name} (${stage})`, make("pre", "", reason));
  return stacked(rejected.map(one));
}

function heldOut({ round, held_out }) {
  if (!held_out) return make("span", "faint", "Not yet");
  const rates = Object.entries(held_out.by_env).map(([env, success]) => [shortName(env), result({ success })]);
  if (!rates.length) return result(held_out);
  return folded(`held out ${round}`, result(held_out), facts(Object.fromEntries(rates)));
}

// A column that is empty in every row is left out.
const COLUMNS = {
  Round: ({ round, began }) => titled(round ? `Round ${round}` : "Start", `at rollout ${began}`),
  Admitted: names("admitted"),
  Retired: names("retired"),
  Rejoined: names("rejoined"),
  Rejected: rejections,
  Tokens: ({ tokens }) => tokens && titled(`${whole(tokens.completion)} written`, `${whole(tokens.prompt)} read`),
  "Held-out success": heldOut,
  Problem: ({ problem }) => problem || null,
};
const NOTHING_DONE = { round: 0, admitted: [], retired: [], rejoined: [], rejected: [], tokens: null };

export function roundsTable({ rounds, start }) {
  const first = start && rounds.number === rounds.last ? [{ ...NOTHING_DONE, ...start, began: start.rollout }] : [];
  const rows = [...rounds.rows, ...first];
  if (!rows.length) return make("p", "note", "The first round has not begun.");
  const columns = Object.entries(COLUMNS).filter(([, cell]) => rows.some((row) => cell(row) !== null));
  const headings = columns.map(([heading]) => heading);
  const lines = rows.map((row) => tableRow(columns.map(([, cell]) => cell(row))));
  // In a narrow window, a round's cells stand below each other, each beside its heading.
  for (const line of lines) for (const cell of line.cells) cell.dataset.heading = headings[cell.cellIndex];
  return make("div", "rounds", table(headings, lines));
}
