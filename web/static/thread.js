import { get } from "./api.js";
import { dashboardNamed, panels } from "./dashboard.js";
import { factList, h, heading, problem } from "./dom.js";
import { badge, idLink, time, withCode } from "./format.js";
import { rangeBar } from "./location.js";

/** @param {Visit} visit @returns {Page} */
export function threadPage(visit) {
  const head = heading("Thread", h("code", {}, visit.id));
  const state = h("div", {});
  const diagnosed = get(`threads/${encodeURIComponent(visit.id)}`, {}, visit.signal).then(
    (/** @type {{rally: Rally, judged_at: string, stage: string, cause: string, advice: string[]}} */ { rally, judged_at, stage, cause, advice }) => {
      head.replaceWith(heading(rally.thread_name || "Thread", h("code", {}, rally.thread_id)));
      state.append(factList({ "Last rally": idLink("rally", rally.rally_id, "", rally.thread_id), Outcome: badge(rally.outcome), Stage: stage, Cause: cause,
        House: rally.house_name, "As of (UTC)": time(judged_at) }), h("ul", { class: "notice" }, advice.map((line) => h("li", {}, withCode(line)))));
    }, (error) => state.append(problem(error)));
  const { body, ready } = panels(visit, dashboardNamed(visit, "thread"), { thread: visit.id });
  return { title: "Thread", ready: Promise.all([diagnosed, ready]), body: h("div", {}, head, state, rangeBar(visit, []), body) };
}
