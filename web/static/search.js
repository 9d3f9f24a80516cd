import { get } from "./api.js";
import { field, form, h, heading, problem, quiet } from "./dom.js";
import { count, idLink, time } from "./format.js";
import { amended, go } from "./location.js";
import { showRecord } from "./record.js";

/** @param {string} text @param {string} sought */
function marked(text, sought) {
  const words = sought.split(/\s+/).filter(Boolean).map((word) => word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  return text.split(new RegExp(`(${words.join("|")})`, "i")).map((part, i) => (i % 2 ? h("mark", {}, part) : part));
}

/** @param {StoryEvent} hit @param {string} sought */
const hitRow = (hit, sought) => h("li", {},
  h("header", {}, h("span", {}, time(hit.ts)), h("span", {}, `${hit.source} · ${hit.kind}`),
    hit.rally_id ? h("span", {}, "rally ", idLink("rally", hit.rally_id, "", hit.thread_id)) : hit.trace_id && h("span", {}, "trace ", idLink("trace", hit.trace_id)),
    h("button", { class: "plain", onclick: () => showRecord(hit) }, "Record")),
  h("p", {}, marked(hit.text, sought)));

/** A search looks through all time, unless its own fields say otherwise. @param {Visit} visit @returns {Page} */
export function searchPage(visit) {
  const given = Object.fromEntries(visit.query);
  const input = (/** @type {string} */ name, /** @type {string} */ placeholder) => h("input", { name, value: given[name], placeholder });
  const box = h("input", { name: "q", type: "search", value: given.q, placeholder: "Words, in any case and order", "data-focus": true });
  const results = h("div", {});
  const ready = given.q ? get("search", given, visit.signal).then((/** @type {{hits: StoryEvent[], truncated: boolean}} */ { hits, truncated }) => {
    results.append(quiet(truncated ? `The latest ${hits.length} events.` : `${count(hits.length, "event")}.`),
      hits.length ? h("ol", { class: "card hits" }, hits.map((hit) => hitRow(hit, given.q))) : "");
  }, (error) => results.append(problem(error))) : undefined;
  return { title: "Search", ready, body: h("div", {}, heading("Search", "Every message and log line, from all sources."),
    form((values) => go(amended({ partial: "", ...values })), "toolbar", h("label", { class: "field wide" }, h("span", {}, "Text"), box),
      field("Source", input("source", "any")), field("Thread", input("thread", "any")), field("From (UTC)", input("since", "the start")), field("Until", input("until", "the end")),
      h("label", { class: "check" }, h("input", { type: "checkbox", name: "partial", checked: Boolean(given.partial) }), "Inside words"), h("button", { class: "primary" }, "Search")),
    results) };
}
