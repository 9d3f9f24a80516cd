// The address holds all of a page's state.
import { field, form, h } from "./dom.js";

/** These follow the viewer from page to page. */
const shared = ["last", "since", "until", "thread"];

/** @param {string} path @param {Record<string, string>} [changes] an empty value removes its key @param {string[]} [kept] */
export function address(path, changes = {}, kept = shared) {
  const query = new URLSearchParams([...new URLSearchParams(location.search)].filter(([key]) => kept.includes(key)));
  for (const [key, value] of Object.entries(changes)) {
    if (value) query.set(key, value);
    else query.delete(key);
  }
  return path + (query.size ? `?${query}` : "");
}

/** @param {string} href */
export function go(href) {
  history.pushState(null, "", href);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** @param {Record<string, string>} changes */
export const amended = (changes) => address(location.pathname, changes, [...new URLSearchParams(location.search).keys()]);

/** @param {number} since @param {number} until */
export function zoom(since, until) {
  const second = (/** @type {number} */ at) => new Date(at * 1000).toISOString().replace(".000", "");
  go(amended({ last: "", since: second(Math.floor(since / 1000)), until: second(Math.ceil(until / 1000)) }));
}

export const allTime = "9999w";
const lengths = { "1h": "1h", "6h": "6h", "1d": "1d", "7d": "7d", "30d": "30d", All: allTime };

/** @param {Visit} visit @param {string[]} filters */
export function rangeBar(visit, filters) {
  const chosen = visit.query.has("since") || visit.query.has("until") ? "" : (visit.query.get("last") ?? "1d");
  const typed = (/** @type {string} */ at) => at.slice(0, 19).replace("T", " ");
  const input = (/** @type {string} */ name, /** @type {string} */ value) => h("input", { name, value, spellcheck: "false", autocomplete: "off" });
  return form(({ since, until, ...values }) => {
    const moved = since !== typed(visit.since) || until !== typed(visit.until);
    go(amended(moved ? { ...values, last: "", since, until } : values));
  }, "toolbar",
  h("div", { class: "field" }, h("span", {}, "Latest"), h("div", { class: "segments" }, Object.entries(lengths).map(([label, last]) =>
    h("a", { href: amended({ last, since: "", until: "" }), "aria-current": last === chosen && "true" }, label)))),
  field("From (UTC)", input("since", typed(visit.since))), field("Until", input("until", typed(visit.until))),
  filters.map((name) => field(name, input(name, visit.query.get(name) ?? ""))),
  h("button", {}, "Apply"));
}
