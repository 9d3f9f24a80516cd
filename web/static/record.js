import { get } from "./api.js";
import { dialog, factList, h, problem } from "./dom.js";
import { idLink } from "./format.js";

/** @type {Record<string, string>} */
export const links = {
  trace: "by its trace id",
  thread: "by its thread id, and the last chat before it",
  time: "by its time alone: one chat, and one write, at that moment",
  position: "by its place in the stream",
  candidate: "not linked: it belongs to this rally, or to another at the same moment",
  none: "not linked",
};

/** Indents JSON as text, since parsing it would round large numbers. @param {string} raw */
function indented(raw) {
  let depth = 0;
  const line = (/** @type {number} */ step) => `\n${"  ".repeat((depth = Math.max(0, depth + step)))}`;
  if (!/^[[{]["{[]/.test(raw) || raw.length > 200_000) return raw;
  return raw.replace(/"(?:[^"\\]|\\.)*"|\[\]|\{\}|[{}[\],:]/g, (token) => {
    if (token.length > 1) return token;
    return token === ":" ? ": " : token === "," ? token + line(0) : "{[".includes(token) ? token + line(1) : line(-1) + token;
  });
}

/** @param {StoryEvent} event */
export function showRecord(event) {
  const raw = h("pre", { tabindex: 0, "aria-busy": "true" });
  const facts = { Time: event.ts, Linked: links[event.link], Thread: event.thread_id && idLink("thread", event.thread_id),
    Rally: event.rally_id && idLink("rally", event.rally_id, "", event.thread_id), Trace: event.trace_id && idLink("trace", event.trace_id) };
  dialog(`${event.source} · ${event.kind}`, factList(facts), raw);
  get(`records/${event.event_id}`, { ts: event.ts })
    .then((record) => raw.append(indented(record.raw)), (error) => raw.replaceWith(problem(error)))
    .finally(() => raw.removeAttribute("aria-busy"));
}
