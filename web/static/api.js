export class Refusal extends Error {
  /** @param {string} message @param {number} status @param {number} [position] where in the SQL */
  constructor(message, status, position) {
    super(message);
    this.status = status;
    this.position = position;
  }
}

/** @param {string} path @param {RequestInit} options */
async function request(path, options) {
  const response = await fetch(`/api/${path}`, options);
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  throw new Refusal(answer.error, response.status, answer.position);
}

/** @param {string} path @param {Record<string, string>} params @param {AbortSignal} [signal] */
export async function get(path, params, signal) {
  return (await request(`${path}?${new URLSearchParams(params)}`, { signal })).json();
}

/** @param {string} path @param {object} body @param {AbortSignal} [signal] */
export const post = (path, body, signal) =>
  request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), signal });

/** @param {string} name @param {Record<string, string>} params @param {AbortSignal} signal @returns {Promise<Grid>} */
export const saved = (name, params, signal) => get(`queries/${encodeURIComponent(name)}`, { ...params, format: "grid" }, signal);
