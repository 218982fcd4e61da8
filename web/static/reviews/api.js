const PATIENCE_MS = 20_000;

/** A call that is worth making again: `offline`, `logged_out` or `server`. */
export class Trouble extends Error {}

// Read on each call, since a new login changes it.
const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";

/** Resolves with the server's last word, {ok, status, body}, whether yes or no. */
export async function post(url, body = {}, { headers, ...options } = {}) {
  let response, reply;
  try {
    response = await fetch(url, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken(), ...headers },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE_MS),
      ...options,
    });
    reply = response.headers.get("Content-Type")?.includes("json") ? await response.json() : null;
  } catch {
    throw new Trouble("offline");
  }
  const { ok, status } = response;
  if (status === 401 || status === 403) throw new Trouble("logged_out");
  // A proxy's or a captive portal's page is no answer of ours.
  if (status >= 500 || (!reply && ![204, 404].includes(status))) throw new Trouble("server");
  return { ok, status, body: reply };
}
