// The viewer's view, which lives in the address after the #. An empty field is left out.

export const POOL_PAGES = ["envs_page", "rounds_page"];
const FIELDS = ["tab", "env", "run", "stage", "rollout", "outcome", "search", "from", "episode", ...POOL_PAGES];

export function currentView() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(FIELDS.map((name) => [name, given.get(name) ?? ""]));
}

export const tabOf = ({ tab }) => (["pool", "episodes"].includes(tab) ? tab : "overview");

/** Some of a view's fields, as a query. */
export function queryOf(view, names = FIELDS) {
  return String(new URLSearchParams(names.filter((name) => view[name]).map((name) => [name, view[name]])));
}

/** Change some fields, as a step that Back undoes. */
export const go = (changes) => write(changes, "pushState");

/** Change some fields, in place of the present step. */
export const adjust = (changes) => write(changes, "replaceState");

function write(changes, method) {
  const before = currentView();
  const query = queryOf({ ...before, ...changes });
  if (query === queryOf(before)) return;
  history[method](null, "", `#${query}`);
  dispatchEvent(new Event("hashchange"));
}
