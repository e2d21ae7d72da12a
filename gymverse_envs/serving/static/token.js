// The server's token, which is asked for once and kept for as long as the tab.

import { make } from "./dom.js";

let asking = null;

export const keptToken = () => sessionStorage.getItem("token");

/** Resolves once there is another token to try than the one that was refused. */
export async function replaceToken(refused) {
  if (keptToken() !== refused) return;
  asking ??= askInDialog(refused ? "That token is wrong. Try again." : "This server needs its token.");
  sessionStorage.setItem("token", await asking);
  asking = null;
}

function askInDialog(question) {
  const input = Object.assign(make("input"), { type: "password", required: true, ariaLabel: "Token" });
  const form = make("form", "", make("p", "", question), input, make("button", "primary", "Go on"));
  form.method = "dialog";
  const dialog = make("dialog", "", form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(input.value.replace(/[^!-~]/g, "")); // a header can hold nothing else
    });
  });
}
