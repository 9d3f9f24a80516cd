// The pages of a rally and of a trace.
import { get } from "./api.js";
import { factList, h, heading, problem, quiet, styled } from "./dom.js";
import { amount, badge, count, idLink, time, toneOf, withCode } from "./format.js";
import { links, showRecord } from "./record.js";

/** @param {Cell} usd @param {string} otherwise */
const dollars = (usd, otherwise) => (usd === null ? otherwise : h("span", { title: `$${usd}` }, amount(Number(usd), "usd")));

/** @param {Story} story */
function summary({ rally, trace, children }) {
  return factList({
    ...(trace?.status && { Reconciled: badge(trace.status), Ledger: dollars(trace.ledger_usd, "nothing"), PostHog: dollars(trace.posthog_usd, "nothing") }),
    ...(rally && {
      Rally: trace && idLink("rally", rally.rally_id, "", rally.thread_id),
      Outcome: badge(rally.outcome),
      Cost: [dollars(rally.cost_usd, "unknown"), rally.unpriced_replies > 0 && `, without ${count(rally.unpriced_replies, "reply", "replies")}`],
      Took: amount(Date.parse(rally.ended_at) - Date.parse(rally.started_at), "ms"),
      Replies: amount(rally.replies),
      "Tool calls": amount(rally.tool_calls) + (rally.tool_errors ? ` (${rally.tool_errors} failed)` : ""),
      "Started (UTC)": time(rally.started_at),
      Thread: [idLink("thread", rally.thread_id, rally.thread_name), rally.house_name && ` in ${rally.house_name}`],
      Traces: !trace && rally.trace_ids.length > 0 && rally.trace_ids.map((id) => idLink("trace", id)),
    }),
    "Child threads": children?.length ? children.map((child) => idLink("thread", child.id, child.name)) : null,
  });
}

/** @param {Finding} finding */
const findingCard = (finding) => h("div", { class: `finding ${toneOf(finding.severity)}` },
  h("p", {}, h("b", {}, finding.kind), " ", finding.summary, finding.ended_at && ` (ended ${time(finding.ended_at)})`), h("p", {}, withCode(finding.advice)));

/** Arrow keys move through a list, which is one stop for Tab however long it is. @param {HTMLElement[]} items @param {string} className */
function list(items, className) {
  items.forEach((item, i) => { item.tabIndex = i ? -1 : 0; });
  return h("div", { class: className, onkeydown: (event) => {
    const { key, target } = /** @type {KeyboardEvent} */ (event);
    const at = items.findIndex((item) => item.contains(/** @type {Node} */ (target)));
    const next = items[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: items.length - 1 }[key] ?? -1];
    if (!next) return;
    event.preventDefault();
    [items[at].tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
  } }, items);
}

/** @param {StoryEvent[]} events @param {number} origin */
function conversation(events, origin) {
  /** @type {HTMLElement[]} */
  const messages = [];
  /** @type {HTMLElement | undefined} */
  let running;
  events.forEach((event, i) => {
    if (!event.voice) return;
    if (event.voice === "run" && running) return running.append(event.text);
    const text = h("p", {}, event.text);
    running = event.voice === "run" ? text : undefined;
    const open = () => getSelection()?.isCollapsed !== false && showRecord(event);
    messages.push(h("div", { class: `message ${event.voice}`, role: "button", "data-event": i, onclick: open, onkeydown: (e) => {
      if (/** @type {KeyboardEvent} */ (e).key !== "Enter") return;
      e.preventDefault();
      showRecord(event);
    } }, h("header", {}, h("b", {}, event.author), h("span", {}, `+${amount(Date.parse(event.ts) - origin, "ms")}`)), text));
  });
  return messages.length ? list(messages, "conversation") : quiet("No collected stream shows this.");
}

/** @param {Story} story */
function waterfall({ spans, events }) {
  if (!spans.length) return quiet("Nothing followed the chat.");
  const from = spans.reduce((least, span) => Math.min(least, span.start), 0);
  const length = spans.reduce((most, span) => Math.max(most, span.end), 1) - from;
  const rows = spans.map((span) => {
    const event = events[span.event];
    const inferred = ["thread", "time", "candidate"].includes(event.link);
    const open = (/** @type {Event} */ click) => showRecord(/** @type {Element} */ (click.target).closest(".cost") && span.charge >= 0 ? events[span.charge] : event);
    return h("button", { class: `span ${span.role}${span.bad ? " bad" : ""}${span.open ? " open" : ""}`, "data-event": span.event, onclick: open },
      h("span", { class: "label", title: span.label }, span.label, span.open && ", never ended"),
      h("span", { class: "link", title: `Linked ${links[event.link]}` }, inferred && (event.link === "candidate" ? "candidate" : `by ${event.link}`)),
      h("span", { class: "track" }, styled(h("i", {}), { start: (span.start - from) / length, size: (span.end - span.start) / length })),
      h("span", { class: "took" }, span.end > span.start && amount(span.end - span.start, "ms")),
      h("span", { class: "cost" }, span.charge >= 0 && dollars(span.cost, "no price")));
  });
  const ruler = h("div", { class: "span ruler" }, h("span", { class: "label" }), h("span", { class: "link" }),
    h("span", { class: "track" }, h("span", {}, "0"), h("span", {}, amount(from + length, "ms"))), h("span", { class: "took" }, "took"), h("span", { class: "cost" }, "cost"));
  return h("div", {}, ruler, list(rows, "waterfall"), quiet("Only the end of a gate or a model call is logged, so its bar starts at the activity before it."));
}

/** Lights up both views of the event under the pointer or the focus. @param {Event} event */
function pair({ currentTarget, target }) {
  const panes = /** @type {HTMLElement} */ (currentTarget);
  const index = /** @type {Element} */ (target).closest("[data-event]")?.getAttribute("data-event");
  for (const lit of panes.querySelectorAll(".lit")) lit.classList.remove("lit");
  if (index) for (const same of panes.querySelectorAll(`[data-event="${index}"]`)) same.classList.add("lit");
}

/** @param {Visit} visit @param {string} title @param {Story} story @returns {Page} */
function storyPage(visit, title, story) {
  const { rally, trace, events } = story;
  const findings = h("div", { class: "findings" });
  /** @type {Record<string, string>} */
  const about = trace ? { trace: trace.trace_id } : { rally: rally?.rally_id ?? "", thread: rally?.thread_id ?? "" };
  const ready = get("findings", about, visit.signal)
    .then((/** @type {Finding[] | null} */ found) => findings.append(...(found ?? []).map(findingCard)), (error) => findings.append(problem(error)));
  const pane = (/** @type {string} */ name, /** @type {Node} */ content) => h("section", { class: "card" }, h("header", {}, h("h2", {}, name)), content);
  return { title, ready, body: h("div", {},
    heading(title, h("code", {}, trace?.trace_id ?? rally?.rally_id)), summary(story),
    rally?.overlapped && h("p", { class: "notice" }, "Another rally ran on this thread at the same time, so replies are placed by best effort."), findings,
    h("div", { class: "panes", onpointerover: pair, onfocusin: pair },
      pane("Conversation", conversation(events, Date.parse(rally?.started_at ?? events[0]?.ts))), pane("Waterfall", waterfall(story)))) };
}

/** @param {Visit} visit */
export async function rallyPage(visit) {
  return storyPage(visit, "Rally", await get(`rallies/${encodeURIComponent(visit.id)}`, { thread: visit.query.get("in") ?? "" }, visit.signal));
}

/** @param {Visit} visit */
export async function tracePage(visit) {
  return storyPage(visit, "Trace", await get(`traces/${encodeURIComponent(visit.id)}`, {}, visit.signal));
}
