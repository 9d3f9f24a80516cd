// Shows the page that the address names.
import { get, Refusal } from "./api.js";
import { consolePage } from "./console.js";
import { dashboardPage } from "./dashboard.js";
import { h, heading, problem } from "./dom.js";
import { withCode } from "./format.js";
import { address, allTime, go } from "./location.js";
import { searchPage } from "./search.js";
import { rallyPage, tracePage } from "./story.js";
import { threadPage } from "./thread.js";

/** @type {Record<string, (visit: Visit) => Page | Promise<Page>>} */
const pages = { "": dashboardPage, d: dashboardPage, rally: rallyPage, trace: tracePage, thread: threadPage, search: searchPage, sql: consolePage };
const refreshEvery = 30_000;
const mostBuckets = innerWidth < 760 ? 50 : 100;
const bucketMinutes = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720];

const main = /** @type {HTMLElement} */ (document.getElementById("page"));
let visiting = new AbortController();
let live = false;
let shownPath = location.pathname;

/** @param {Start} start */
function minutesFor({ since, until }) {
  const least = (Date.parse(until) - Date.parse(since)) / 60_000 / mostBuckets;
  return bucketMinutes.find((minutes) => minutes >= least) ?? Math.ceil(least / 1440) * 1440;
}

/** @param {Dashboard[]} dashboards */
function showMenu(dashboards) {
  const here = location.pathname === "/" ? "/d/overview" : location.pathname;
  const item = (/** @type {string} */ path, /** @type {string} */ label) => h("a", { href: address(path), "aria-current": path === here && "page" }, label);
  document.getElementById("menu")?.replaceChildren(...dashboards.filter((d) => !d.hidden).map((d) => item(`/d/${encodeURIComponent(d.name)}`, d.title)),
    h("hr", {}), item("/d/findings", "Findings"), item("/search", "Search"), item("/sql", "SQL"));
}

/** @param {AbortSignal} signal @param {boolean} refreshing @returns {Promise<Page>} */
async function load(signal, refreshing) {
  const query = new URLSearchParams(location.search);
  const [, kind, id = ""] = location.pathname.split("/");
  // A thread may be much older than the latest day.
  if (kind === "thread" && !query.has("last")) query.set("last", allTime);
  /** @type {Start} */
  const start = await get("start", Object.fromEntries(query), signal);
  if (!refreshing) showMenu(start.dashboards);
  if (!Object.hasOwn(pages, kind)) throw new Error("There is no such page.");
  return pages[kind]({ ...start, id: decodeURIComponent(id), query, signal, minutes: minutesFor(start) });
}

/** A refresh keeps the old page up until the new one is complete. */
async function show(refreshing = false) {
  visiting.abort();
  const { signal } = (visiting = new AbortController());
  main.ariaBusy = "true";
  const page = await load(signal, refreshing).catch((error) => {
    const signedOut = error instanceof Refusal && error.status === 401;
    const title = signedOut ? "Sign in" : "This page cannot be shown";
    const help = signedOut ? [h("p", { class: "notice" }, withCode("Open the link that `rallylog serve` or `rallylog connect` prints."))]
      : [problem(error), h("a", { href: "/" }, "Go to the overview")];
    return /** @type {Page} */ ({ title, live: refreshing, body: h("div", {}, heading(title, null), help) });
  });
  if (refreshing) await page.ready;
  if (signal.aborted) return;
  for (const open of document.querySelectorAll("dialog")) open.close();
  main.replaceChildren(page.body);
  [document.title, live] = [`${page.title} · rallylog`, Boolean(page.live)];
  if (!refreshing) /** @type {HTMLElement} */ (main.querySelector("[data-focus]") ?? main).focus({ preventScroll: true });
  if (shownPath !== location.pathname) scrollTo(0, 0);
  shownPath = location.pathname;
  await page.ready;
  if (!signal.aborted) main.ariaBusy = "false";
}

document.addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest("a");
  if (!link || event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  if (link.hash) main.focus();
  else go(link.href);
});
addEventListener("popstate", () => show());
setInterval(() => {
  const inUse = document.activeElement !== main && main.contains(document.activeElement);
  if (live && !document.hidden && !inUse && main.ariaBusy === "false" && !new URLSearchParams(location.search).has("until")) show(true);
}, refreshEvery);
show();
