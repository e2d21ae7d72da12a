// Building the page. Text only ever enters it as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

/** Children that are null, undefined or false are left out. */
export function make(tag, className = "", ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child !== false && child != null));
  return node;
}

export function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export function button(label, onClick, className = "") {
  const node = make("button", className, label);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

export const badge = (label, kind = "") => make("span", `badge ${kind}`, label);

export function table(headings, rows) {
  const head = make("thead", "", make("tr", "", ...headings.map((heading) => make("th", "", heading))));
  return make("table", "", head, make("tbody", "", ...rows));
}

export const tableRow = (cells) => make("tr", "", ...cells.map((cell) => make("td", "", cell)));

/** Name a node, so that `redraw` knows its successor. */
export function keyed(key, node) {
  node.dataset.key = key;
  return node;
}

/** Content that a click on its summary unfolds. */
export const folded = (key, summary, content) => make("details", "", keyed(key, make("summary", "", summary)), content);

/** Names and their values. An empty value is left out. */
export function facts(values) {
  const given = Object.entries(values).filter(([, value]) => value);
  return make("dl", "facts", ...given.flatMap(([name, value]) => [make("dt", "", name), make("dd", "", value)]));
}

export const byKey = (parent, key) => parent.querySelector(`[data-key="${CSS.escape(key)}"]`);

/** Replace a node's children. A new node is focused, or unfolded, if the old one with its key was. */
export function redraw(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  const unfolded = [...parent.querySelectorAll("[open] > summary[data-key]")];
  parent.replaceChildren(...children);
  for (const { dataset } of unfolded) byKey(parent, dataset.key)?.parentNode.setAttribute("open", "");
  if (key) byKey(parent, key)?.focus({ preventScroll: true });
}

/** `choices` maps values to labels. A chosen value that is not among them is offered too, so that it shows. */
export function offer(select, choices, chosen) {
  const options = [...(choices.has(chosen) ? choices : [...choices, [chosen, chosen]])];
  const isSame = options.length === select.length && options.every(([value], at) => value === select[at].value);
  if (!isSame) select.replaceChildren(...options.map(([value, label]) => new Option(label, value)));
  select.value = chosen;
}

export function onSubmit(form, work) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    work();
  });
}
