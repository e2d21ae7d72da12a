// What the playground and the viewer share. Text only ever enters the page as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

export function make(tag, className = "", ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

export function button(label, onClick, className = "") {
  const node = make("button", className, label);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

export function say(problem) {
  byId("problem").textContent = problem;
  byId("problem").hidden = !problem;
}

export const shortName = (id) => id.replace(/^GymVerse\//, "").replace(/-v0$/, "");

export const OUTCOMES = { won: "Won", lost: "Lost", truncated: "Out of turns", error: "Error" };

export const badge = (kind, label = OUTCOMES[kind]) => make("span", `badge ${kind}`, label);

export const rounded = (number) => String(Number(number.toFixed(3)));

export const message = (kind, label, text, ...notes) =>
  make("div", `message ${kind}`, make("div", "caption", make("span", "", label), ...notes), make("pre", "", text));

let asking = null;

function askForToken() {
  asking ??= new Promise((resolve) => {
    const input = make("input");
    Object.assign(input, { type: "password", required: true, ariaLabel: "Token" });
    const form = make("form", "", make("p", "", "This server needs its token."), input, make("button", "primary", "Go on"));
    const dialog = make("dialog", "", form);
    form.method = "dialog";
    dialog.addEventListener("close", () => {
      sessionStorage.setItem("token", input.value.replace(/[^!-~]/g, ""));
      dialog.remove();
      asking = null;
      resolve();
    });
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}

export async function ask(method, path, body) {
  for (;;) {
    const token = sessionStorage.getItem("token");
    const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
    const response = await fetch(path, { method, headers, body: body && JSON.stringify(body), keepalive: !body }).catch(
      () => Promise.reject(new Error("The server does not answer.")),
    );
    if (response.status === 204) return null;
    if (response.ok) return response.json();
    if (response.status !== 401) throw new Error((await response.json()).error.message);
    await askForToken();
  }
}

/** An event handler that shows what goes wrong. */
export const reporting =
  (work) =>
  async (...values) => {
    try {
      say("");
      await work(...values);
    } catch (error) {
      say(error.message);
    }
  };
