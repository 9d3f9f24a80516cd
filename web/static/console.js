// The SQL console.
import { get, post, Refusal, saved } from "./api.js";
import { draw } from "./dashboard.js";
import { dialog, field, form, h, heading, problem, quiet, select } from "./dom.js";
import { amount, count, unitOf } from "./format.js";
import { address, go, rangeBar } from "./location.js";
import { indexOf, isNumber, isTime, table } from "./table.js";

const draftKey = "rallylog-sql";

/** @param {Grid} grid @param {(text: string) => void} insert */
function schemaBrowser(grid, insert) {
  const [view, oneRow, column, type, meaning] = ["view", "one_row", "column", "type", "meaning"].map((name) => indexOf(grid, name));
  return [...Map.groupBy(grid.rows, (row) => row[view] ?? "")].map(([name, rows]) => h("details", {}, h("summary", {}, name), quiet(rows[0][oneRow] ?? ""),
    rows.map((row) => h("button", { class: "column", onclick: () => insert(row[column] ?? "") }, h("code", {}, row[column]), h("small", {}, row[type]), h("span", {}, row[meaning])))));
}

/** The first time or label goes along the axis, and the numbers are the values. @param {Grid} grid @param {string} kind @returns {Drawing} */
function drawingOf(grid, kind) {
  const names = (/** @type {(column: Column) => boolean} */ keep) => grid.columns.filter(keep).map((column) => column.name);
  const [numbers, [when], [label]] = [names(isNumber), names(isTime), names((column) => !isNumber(column) && !isTime(column))];
  const unit = unitOf(numbers[0] ?? "");
  if (kind === "table") return { draw: kind };
  if (!numbers.length || (kind === "series" && !when) || (kind === "bars" && !(label ?? when))) {
    throw new Error(`To draw this, select a number${{ series: " and a time", bars: " and a label" }[kind] ?? ""}.`);
  }
  if (kind === "series") return { draw: kind, unit, x: when, by: label, y: label ? [numbers[0]] : numbers.filter((name) => unitOf(name) === unit), lines: !label && numbers.length > 1 };
  return { draw: kind, unit, x: kind === "bars" ? label ?? when : undefined, y: [numbers[0]] };
}

/** @param {string} sql @param {Drawing} panel */
function offerToSave(sql, panel) {
  const complaint = h("div", {});
  const namePattern = { pattern: "[a-z0-9_]+", title: "Lower-case letters, digits and _" };
  const name = h("input", { name: "name", required: true, ...namePattern });
  const box = dialog("Save as a query", form(async (values) => {
    try {
      await post("queries", { ...values, sql, panel });
      box.close();
      go(values.dashboard ? address(`/d/${values.dashboard}`) : address("/sql", { query: values.name }));
    } catch (error) {
      complaint.replaceChildren(problem(error));
    }
  }, "stack", field("Name", name), field("Title", h("input", { name: "title" })),
  field(`Add it, as ${panel.draw}, to this dashboard of your own (optional)`, h("input", { name: "dashboard", ...namePattern })), complaint, h("button", { class: "primary" }, "Save")));
  name.focus();
}

/** @param {Visit} visit @returns {Promise<Page>} */
export async function consolePage(visit) {
  /** @type {{name: string, sql: string}[]} */
  const all = await get("queries", {}, visit.signal);
  const named = (/** @type {string | null} */ name) => all.find((query) => query.name === name)?.sql;
  const opened = visit.query.get("query");
  const draft = JSON.parse(sessionStorage.getItem(draftKey) ?? "{}");
  const editor = h("textarea", { "aria-label": "SQL", spellcheck: "false", rows: 11, "data-focus": true },
    (draft.opened === opened && draft.sql) || (named(opened) ?? named("outcomes")));
  const [status, result, schema] = [h("span", { class: "quiet", role: "status" }), h("div", { class: "card" }, quiet("Ctrl+Enter runs the query.")), h("aside", { class: "card", "aria-label": "Schema" })];
  const [kind, format] = [select("draw", ["table", "series", "bars", "number"]), select("format", ["csv", "json", "jsonl", "markdown", "parquet"])];
  let running = new AbortController();
  /** @type {{grid: Grid, sql: string} | undefined} */
  let last;

  /** @param {unknown} error */
  const complain = (error) => {
    const at = error instanceof Refusal ? error.position : undefined;
    result.replaceChildren(problem(error));
    if (at === undefined) return;
    const lines = editor.value.slice(0, at).split("\n");
    const before = lines[lines.length - 1];
    result.prepend(h("pre", { class: "place" }, `Line ${lines.length}\n${editor.value.split("\n")[lines.length - 1]}\n${before.replace(/\S/g, " ")}^`));
    editor.focus();
    editor.setSelectionRange(at, at + (/^\w+/.exec(editor.value.slice(at))?.[0].length ?? 1));
  };
  const show = () => {
    if (!last) return;
    const step = /\{minutes:/.test(last.sql) && /\{since:/.test(last.sql) ? visit.minutes * 60_000 : 0;
    const axis = { since: Date.parse(visit.since), until: Date.parse(visit.until), step, blind: [] };
    try {
      result.replaceChildren(kind.value === "table" ? table(last.grid, null, true) : draw(last.grid, drawingOf(last.grid, kind.value), axis, visit.signal));
    } catch (error) {
      complain(error);
    }
  };
  /** @param {string} as @param {(response: Response, sql: string) => Promise<string>} take returns the status */
  const send = async (as, take) => {
    running.abort();
    const mine = (running = new AbortController());
    const [began, sql] = [performance.now(), editor.value];
    [cancel.disabled, status.textContent] = [false, "Running…"];
    let said = "Cancelled.";
    try {
      const response = await post("sql", { sql, format: as, since: visit.since, until: visit.until, minutes: String(visit.minutes) }, AbortSignal.any([mine.signal, visit.signal]));
      said = `${await take(response, sql)} in ${amount(performance.now() - began, "ms")}`;
    } catch (error) {
      if (!mine.signal.aborted) [said] = ["", complain(error)];
    }
    if (running === mine) [cancel.disabled, status.textContent] = [true, said];
  };
  const run = () => send("grid", async (response, sql) => {
    last = { grid: await response.json(), sql };
    show();
    return (last.grid.truncated ? "Over " : "") + count(last.grid.rows.length, "row");
  });
  const download = () => send(format.value, async (response) => {
    const href = URL.createObjectURL(await response.blob());
    h("a", { href, download: `rallylog.${format.value === "markdown" ? "md" : format.value}` }).click();
    URL.revokeObjectURL(href);
    return "Downloaded";
  });
  const save = async () => {
    if (last?.sql !== editor.value) await run();
    try {
      if (last?.sql === editor.value) offerToSave(last.sql, drawingOf(last.grid, kind.value));
    } catch (error) {
      complain(error);
    }
  };
  const cancel = h("button", { disabled: true, onclick: () => running.abort() }, "Cancel");
  kind.addEventListener("change", show);
  editor.addEventListener("input", () => sessionStorage.setItem(draftKey, JSON.stringify({ opened, sql: editor.value })));
  editor.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
    if (event.key === "Escape") running.abort();
  });
  const insert = (/** @type {string} */ text) => {
    editor.setRangeText(text, editor.selectionStart, editor.selectionEnd, "end");
    editor.focus();
  };
  const ready = saved("schema", {}, visit.signal).then((grid) => schema.append(h("h2", {}, "Views"), ...schemaBrowser(grid, insert)), (error) => schema.append(problem(error)));
  return { title: "SQL", ready, body: h("div", {},
    heading("SQL", "Read-only ClickHouse SQL. The range fills the placeholders since, until and minutes."), rangeBar(visit, []),
    h("div", { class: "console" }, h("div", {}, editor,
      h("div", { class: "toolbar" }, h("button", { class: "primary", id: "run", onclick: run }, "Run"), cancel, field("Show as", kind),
        h("button", { id: "save", onclick: save }, "Save as query"), field("File format", format), h("button", { onclick: download }, "Download"), status),
      result), schema)) };
}
