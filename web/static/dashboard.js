import { saved } from "./api.js";
import { bars, timeSeries } from "./chart.js";
import { h, heading, problem, quiet, styled } from "./dom.js";
import { amount } from "./format.js";
import { address, rangeBar } from "./location.js";
import { indexOf, table } from "./table.js";

/** @param {Grid} grid @param {Drawing} drawing @param {import("./chart.js").Axis} axis @param {AbortSignal} signal */
export function draw(grid, drawing, axis, signal) {
  if (drawing.draw === "table") return table(grid, drawing.columns);
  if (grid.truncated) throw new Error(`The query gives over ${amount(grid.rows.length)} rows, which is too many to draw.`);
  if (drawing.draw === "series") return timeSeries(grid, drawing, axis, signal);
  if (drawing.draw === "bars") return bars(grid, drawing);
  const value = grid.rows[0]?.[indexOf(grid, drawing.y?.[0])] ?? null;
  return value === null ? quiet("No data.") : h("p", { class: "figure", title: value }, amount(Number(value), drawing.unit));
}

/** @param {Grid} spots the rows of blind_spots @param {string[]} sources @returns {Stretch[]} the times at which all of them are blind */
function blindTo(spots, sources) {
  const [source, since, until, thread] = ["source", "since", "until", "thread_id"].map((name) => indexOf(spots, name));
  /** @type {Stretch[][]} */
  const [first = [], ...others] = sources.map((name) => spots.rows.filter((row) => row[source] === name && !row[thread])
    .map((row) => [Date.parse(row[since] ?? ""), Date.parse(row[until] ?? "")]));
  return others.reduce((common, next) => common.flatMap(([a, b]) => next.flatMap(([c, d]) =>
    (Math.max(a, c) < Math.min(b, d) ? [/** @type {Stretch} */ ([Math.max(a, c), Math.min(b, d)])] : []))), first);
}

/** @param {Visit} visit @param {Dashboard} dashboard @param {Record<string, string>} filters those that are set */
export function panels(visit, dashboard, filters) {
  const range = { since: visit.since, until: visit.until };
  const [since, until] = [Date.parse(visit.since), Date.parse(visit.until)];
  /** @type {Map<string, Promise<Grid>>} */
  const asked = new Map();
  const ask = (/** @type {string} */ name, /** @type {Record<string, string>} */ params) => {
    const key = JSON.stringify([name, params]);
    const answer = asked.get(key) ?? saved(name, params, visit.signal);
    asked.set(key, answer);
    return answer;
  };

  const made = (dashboard.panels ?? []).map((panel) => {
    const takes = panel.takes ?? [];
    const offered = Object.entries({ ...range, minutes: visit.minutes, ...filters, ...panel.params });
    const params = Object.fromEntries(offered.filter(([name]) => takes.includes(name)).map(([name, value]) => [name, String(value)]));
    const ignored = Object.keys(filters).filter((name) => !takes.includes(name));
    const body = h("div", { class: "body", "aria-busy": "true" });
    const notes = h("span", { class: "note" }, ignored.length > 0 && `not filtered by ${ignored.join(" or ")}`);
    const tools = h("span", { class: "tools" }, h("a", { href: address("/sql", { query: panel.query }), "aria-label": `The SQL of ${panel.title}` }, "SQL"));
    const section = styled(h("section", { class: `card ${panel.draw}` }, h("header", {}, h("h2", { title: panel.about }, panel.title), notes, tools), body), { width: panel.width });

    const fill = async () => {
      const [grid, spots] = await Promise.all([ask(panel.query, params), panel.covered_by && ask("blind_spots", range)]);
      const blind = spots ? blindTo(spots, panel.covered_by ?? []) : [];
      const missed = blind.reduce((sum, [from, to]) => sum + to - from, 0) / (until - since);
      if (missed >= 0.01 && missed < 1) notes.append(`${notes.textContent ? "; " : ""}${Math.min(99, Math.round(100 * missed))}% not collected`);
      const nothing = !grid.rows.length || (panel.draw === "number" && !Number(grid.rows[0][indexOf(grid, panel.y?.[0])]));
      if (missed >= 1 && nothing && panel.draw !== "series") return quiet("Not collected.");
      const drawn = draw(grid, panel, { since, until, blind, step: Number(params.minutes ?? 0) * 60_000 }, visit.signal);
      if (panel.draw === "series" || panel.draw === "bars") {
        const toggle = h("button", { "aria-pressed": "false", onclick: () => {
          toggle.ariaPressed = String(drawn.isConnected);
          body.replaceChildren(drawn.isConnected ? table(grid) : drawn);
        } }, "Table");
        tools.prepend(toggle);
      }
      return drawn;
    };
    const ready = fill().catch(problem).then((content) => {
      body.replaceChildren(content);
      body.removeAttribute("aria-busy");
    });
    return { section, ready };
  });
  return { body: h("div", { class: "panels" }, made.map(({ section }) => section)), ready: Promise.all(made.map(({ ready }) => ready)) };
}

/** @param {Visit} visit @param {string} name */
export function dashboardNamed(visit, name) {
  const dashboard = visit.dashboards.find((d) => d.name === name);
  if (!dashboard || dashboard.problem) throw new Error(dashboard?.problem ?? `No dashboard is named ${name}.`);
  return dashboard;
}

/** @param {Visit} visit @returns {Page} */
export function dashboardPage(visit) {
  const dashboard = dashboardNamed(visit, visit.id || "overview");
  const names = dashboard.filters ?? [];
  const { body, ready } = panels(visit, dashboard, Object.fromEntries([...visit.query].filter(([name, value]) => names.includes(name) && value)));
  const welcome = visit.empty && h("p", { class: "notice" }, "The store is empty. Load captures with ", h("code", {}, "rallylog import FOLDER"),
    ", or collect with ", h("code", {}, "rallylog run"), ".");
  return { title: dashboard.title, ready, live: true, body: h("div", {}, heading(dashboard.title, dashboard.description), rangeBar(visit, names), welcome, body) };
}
