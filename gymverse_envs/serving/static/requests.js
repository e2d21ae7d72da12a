// Requests to the server. Whatever goes wrong becomes a `Failure`, whose message can be shown.

import { keptToken, replaceToken } from "./token.js";

const TIMEOUT_MS = 120_000;

export class Failure extends Error {
  /** `code` is the server's reason for refusing. Without one, the request may or may not have been carried out. */
  constructor(message, code = null) {
    super(message);
    this.code = code;
  }
}

/** `body` is JSON text. */
export async function ask(method, path, body) {
  for (;;) {
    const token = keptToken();
    const response = await send(method, path, body, token);
    if (response.status !== 401) return contentOf(response);
    await replaceToken(token);
  }
}

async function send(method, path, body, token) {
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const keepalive = method === "DELETE"; // it may be sent as the page closes
  try {
    return await fetch(path, { method, headers, body, keepalive, signal: AbortSignal.timeout(TIMEOUT_MS) });
  } catch {
    throw new Failure("The server does not answer.");
  }
}

async function contentOf(response) {
  if (response.status === 204) return null;
  const content = await response.json().catch(() => null);
  if (response.ok && content) return content;
  if (content?.error?.message) throw new Failure(content.error.message, content.error.code);
  if (response.ok) throw new Failure("The server's answer cannot be read.");
  throw new Failure(`The server, or a proxy before it, failed with status ${response.status}.`);
}
