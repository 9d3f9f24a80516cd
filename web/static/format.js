import { h } from "./dom.js";
import { address } from "./location.js";

const tones = {
  good: ["ok", "matched", "yes", "idle", "completed"],
  bad: ["failed", "error", "exception", "ledger_missing", "no_api_key"],
  grave: ["critical", "stalled", "unmetered", "exceededcpu", "exceededmemory"],
  warn: ["warning", "warn", "lost_terminal", "mismatch", "posthog_missing", "unknown", "waiting", "waiting_input"],
  calm: ["filtered", "no", "unchecked", "info", "canceled"],
};

/** @param {string} word @returns {string | undefined} the name of its colour, if it has a meaning */
export const toneOf = (word) => Object.entries(tones).find(([, words]) => words.includes(word.toLowerCase()))?.[0];

/** @param {string} word */
export const badge = (word) => h("span", { class: `badge ${toneOf(word) ?? ""}` }, word);

/** @param {string} column */
export const unitOf = (column) => (column.includes("usd") ? "usd" : column.endsWith("_ms") ? "ms" : column.endsWith("percent") ? "percent" : "");

/** @param {number} value @param {string} [unit] */
export function amount(value, unit) {
  const plain = (/** @type {Intl.NumberFormatOptions} */ options, n = value) => n.toLocaleString("en-US", options);
  if (unit === "usd") {
    const small = value !== 0 && Math.abs(value) < 0.1;
    return plain({ style: "currency", currency: "USD", ...(small ? { maximumSignificantDigits: 3 } : {}) });
  }
  if (unit === "ms") {
    const [size, name] = Math.abs(value) < 1000 ? [1, "ms"] : Math.abs(value) < 120_000 ? [1000, "s"] : [60_000, "min"];
    return `${plain({ maximumSignificantDigits: 3 }, value / size)} ${name}`;
  }
  return plain({ maximumFractionDigits: 6 }) + (unit === "percent" ? "%" : "");
}

/** @param {string | number} at */
export const time = (at) => new Date(at).toISOString().slice(0, 19).replace("T", " ");

/** @param {number} n @param {string} one @param {string} [many] */
export const count = (n, one, many = `${one}s`) => `${amount(n)} ${n === 1 ? one : many}`;

/** @param {string} kind rally, thread or trace @param {string} id @param {string} [label] @param {string} [thread] of a rally */
export function idLink(kind, id, label, thread = "") {
  const href = address(`/${kind}/${encodeURIComponent(id)}`, kind === "rally" ? { in: thread } : {});
  return h("a", { href, class: label ? undefined : "id", title: id }, label || (/^[0-9a-f-]{36}$/.test(id) ? id.slice(0, 8) : id));
}

/** @param {string} advice in which backticks set off commands */
export const withCode = (advice) => advice.split("`").map((part, i) => (i % 2 ? h("code", {}, part) : part));
