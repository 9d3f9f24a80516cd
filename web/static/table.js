import { h, quiet } from "./dom.js";
import { amount, badge, idLink, time, unitOf } from "./format.js";
import { address } from "./location.js";

const shownRows = 1000;
const badged = ["outcome", "status", "severity", "verdict", "level"];

/** @param {Column} column */
export const isNumber = (column) => /^(?:LowCardinality\(|Nullable\()*(?:U?Int|Float|Decimal)/.test(column.type);

/** @param {Column} column */
export const isTime = (column) => /^(?:LowCardinality\(|Nullable\()*Date/.test(column.type);

/** The cells show the unit. @param {string} name */
const label = (name) => (name === "ts" ? "time" : name.replace(/_(?:id|ms|usd)$/, "").replaceAll("_", " "));

/** @param {Grid} grid @param {string | undefined} name */
export function indexOf(grid, name) {
  const index = grid.columns.findIndex((column) => column.name === name);
  if (index < 0) throw new Error(`The query has no column ${name}.`);
  return index;
}

/** @param {Column} column @param {Cell} value @param {(name: string) => Cell | undefined} sibling @param {boolean} exact */
function content(column, value, sibling, exact) {
  const kind = /(?:^|_)(rally|thread|trace)(?:_ids?)?$/.exec(column.name)?.[1];
  if (value === null) return h("span", { class: "null" }, exact ? "NULL" : "—");
  if (value === "" || isNumber(column)) return exact || value === "" ? value : amount(Number(value), unitOf(column.name));
  if (kind && column.type.startsWith("Array(String")) return /** @type {string[]} */ (JSON.parse(value)).map((id) => idLink(kind, id));
  if (kind) return idLink(kind, value, "", sibling("thread_id") ?? "");
  if (column.name === "kind" && sibling("severity")) return h("a", { href: address("/d/findings", { kind: value }) }, value);
  if (badged.includes(column.name)) return badge(value);
  return isTime(column) && value.includes("T") && !exact ? time(value) : value;
}

/** @param {Grid} grid @param {string[] | null} [names] the columns to show @param {boolean} [exact] to round nothing */
export function table(grid, names, exact = false) {
  if (!grid.rows.length) return quiet("No rows.");
  const shown = names?.map((name) => indexOf(grid, name)) ?? [...grid.columns.keys()];
  const classes = grid.columns.map((column) => (isNumber(column) ? "number" : isTime(column) ? "time" : ""));
  const rows = grid.rows.slice(0, shownRows).map((row) => {
    const sibling = (/** @type {string} */ name) => row[grid.columns.findIndex((column) => column.name === name)];
    return h("tr", {}, shown.map((i) => {
      const value = row[i] ?? "";
      return h("td", { class: classes[i] || (value.length > 24 && value.includes(" ") ? "prose" : ""), title: value.slice(0, 2000) },
        h("div", {}, content(grid.columns[i], row[i], sibling, exact)));
    }));
  });
  const header = shown.map((i) => h("th", { class: classes[i], scope: "col" }, exact ? grid.columns[i].name : label(grid.columns[i].name)));
  return h("div", { class: "scroll", tabindex: 0 }, h("table", {}, h("thead", {}, h("tr", {}, header)), h("tbody", {}, rows)),
    rows.length < grid.rows.length && quiet(`These are the first ${amount(shownRows)} rows.`));
}
