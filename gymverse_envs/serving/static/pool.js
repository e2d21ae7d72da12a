// The tab of an evolving run: the timeline of its pool, and its rounds.

import { button, byId, byKey, keyed, make, redraw } from "./dom.js";
import { roundsTable } from "./pool_rounds.js";
import { timeline } from "./pool_timeline.js";
import { currentView, go } from "./viewer_address.js";
import { counted, whole } from "./wording.js";

let broughtIntoView = null;

function pager({ number, last }, field, labels) {
  if (last === 1) return [];
  const [back, on] = [number - 1, number + 1].map((to, side) => {
    const exists = to >= 1 && to <= last;
    const turn = button(labels[side], () => exists && go({ [field]: String(to) }));
    turn.ariaDisabled = !exists;
    return keyed(labels[side], turn);
  });
  return [make("span", "faint small", `Page ${number} of ${last}`), back, on];
}

function panel(title, totals, controls, content) {
  const heading = keyed(title, Object.assign(make("h2", "", title), { tabIndex: -1 }));
  const bar = make("div", "bar", heading, make("span", "faint small grow", totals), ...controls);
  return make("section", "panel", bar, content);
}

export const pool = {
  draw(story) {
    const { environments, rounds, active, chosen } = story;
    const parent = byId("pool");
    const hadFocus = parent.contains(document.activeElement);
    const skip = button("Go to the rounds", () => byKey(parent, "Rounds").focus());
    const members = panel(
      "Environments",
      `${whole(active)} in the pool, ${whole(environments.total - active)} retired`,
      [keyed("skip", skip), ...pager(environments, "envs_page", ["Previous", "Next"])],
      timeline(story),
    );
    const turns = pager(rounds, "rounds_page", ["Later", "Earlier"]);
    const history = panel("Rounds", counted(rounds.total, "round"), turns, roundsTable(story));
    redraw(parent, make("div", "overview", members, history));
    const wanted = currentView().envs_page ? null : chosen?.name;
    const opened = wanted && wanted !== broughtIntoView && byKey(parent, `member ${wanted}`);
    broughtIntoView = wanted;
    if (!opened) return;
    opened.closest("li").scrollIntoView({ block: "nearest" });
    if (hadFocus) opened.focus({ preventScroll: true });
  },

  clear(reason) {
    broughtIntoView = null;
    redraw(byId("pool"), make("p", "note failure", reason));
  },
};
