import { h, quiet, styled } from "./dom.js";
import { amount, time, toneOf } from "./format.js";
import { zoom } from "./location.js";
import { indexOf } from "./table.js";

const height = 200;
const paletteSize = 6;
const mostSeries = 24;
const mostBars = 12;

/** @typedef {{name: string, colour: string, values: Map<number, number | null>}} Series */
/** @typedef {{since: number, until: number, step: number, blind: Stretch[]}} Axis A step of 0 takes the times as they come. */

/** @param {string[]} names @returns {string[]} the name of a CSS variable for each */
function coloursOf(names) {
  const used = new Set();
  let next = 0;
  return names.map((name) => {
    const tone = toneOf(name);
    const colour = tone && !used.has(tone) ? tone : `series-${next++ % paletteSize}`;
    used.add(colour);
    return colour;
  });
}

/** @param {string} colour */
const chip = (colour) => styled(h("i", { class: "chip" }), { colour: `var(--${colour})` });

/** @param {string[]} names @param {string[]} colours @param {boolean} blind */
const legend = (names, colours, blind) => h("div", { class: "legend" },
  names.map((name, i) => h("span", {}, chip(colours[i]), name)), blind && h("span", {}, h("i", { class: "chip blind" }), "not collected"));

/** @param {Grid} grid @param {Drawing} drawing @returns {Series[]} the largest first */
function seriesOf(grid, drawing) {
  const x = indexOf(grid, drawing.x);
  const by = drawing.by ? indexOf(grid, drawing.by) : -1;
  const ys = (drawing.y ?? []).map((name) => ({ name, index: indexOf(grid, name) }));
  /** @type {Map<string, Series["values"]>} */
  const found = new Map();
  for (const row of grid.rows) {
    const at = Date.parse(row[x] ?? "");
    if (Number.isNaN(at)) throw new Error(`The column ${drawing.x} must hold times.`);
    for (const y of ys) {
      const name = by < 0 ? y.name : (row[by] || "(none)") + (ys.length > 1 ? ` ${y.name}` : "");
      const values = found.get(name) ?? new Map();
      found.set(name, values.set(at, row[y.index] === null ? null : (values.get(at) ?? 0) + Number(row[y.index])));
    }
  }
  if (found.size > mostSeries) throw new Error(`${drawing.by} has ${found.size} values, and a chart can show ${mostSeries}.`);
  const total = (/** @type {Series["values"]} */ values) => [...values.values()].reduce((/** @type {number} */ sum, value) => sum + (value ?? 0), 0);
  const entries = by < 0 ? [...found] : [...found].sort((a, b) => total(b[1]) - total(a[1]));
  const colours = coloursOf(entries.map(([name]) => name));
  return entries.map(([name, values], i) => ({ name, values, colour: colours[i] }));
}

/** @param {uPlot} plot @param {Stretch[]} blind @param {string} colour */
function hatch(plot, blind, colour) {
  const { ctx, bbox } = plot;
  ctx.save();
  ctx.beginPath();
  for (const [since, until] of blind) {
    const [left, right] = [since, until].map((at) => Math.min(Math.max(plot.valToPos(at, "x", true), bbox.left), bbox.left + bbox.width));
    ctx.rect(left, bbox.top, right - left, bbox.height);
  }
  ctx.clip();
  ctx.beginPath();
  for (let x = bbox.left - bbox.height; x < bbox.left + bbox.width; x += 6 * devicePixelRatio) {
    ctx.moveTo(x, bbox.top + bbox.height);
    ctx.lineTo(x + bbox.height, bbox.top);
  }
  ctx.strokeStyle = colour;
  ctx.lineWidth = devicePixelRatio;
  ctx.stroke();
  ctx.restore();
}

/** @param {Grid} grid @param {Drawing} drawing @param {Axis} axis @param {AbortSignal} signal */
export function timeSeries(grid, drawing, { since, until, step, blind }, signal) {
  const series = seriesOf(grid, drawing);
  const seen = new Set(series.flatMap(({ values }) => [...values.keys()]));
  if (step) for (let at = since - (since % step); at < until; at += step) seen.add(at);
  const times = [...seen].sort((a, b) => a - b);
  const isBlind = (/** @type {number} */ at) => blind.some(([from, to]) => from <= Math.max(at, since) && to >= Math.min(at + step, until));
  const valueOf = (/** @type {Series} */ s, /** @type {number} */ at) => (s.values.has(at) ? s.values.get(at) ?? null : drawing.lines || isBlind(at) ? null : 0);
  // A stack is drawn from its top down, each bar over the one before.
  const layers = series.map((s, i) => ({ s, data: times.map((at) =>
    (drawing.lines ? valueOf(s, at) : series.slice(0, i + 1).reduce((sum, below) => sum + (valueOf(below, at) ?? 0), 0) || null)) })).reverse();
  const css = (/** @type {string} */ name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
  const tip = h("div", { class: "tip", hidden: true });
  const holder = h("div", { class: "chart", role: "img", "aria-label": `A chart of ${series.map((s) => s.name).join(", ") || "nothing"} over time` }, tip);
  const axisStyle = { stroke: () => css("faint"), font: "11px system-ui", ticks: { show: false } };
  const isWhole = !drawing.unit && series.every(({ values }) => [...values.values()].every((value) => Number.isInteger(value ?? 0)));

  /** @type {uPlot.Options} */
  const options = {
    width: 300, height, ms: 1, legend: { show: false }, padding: [8, 16, 0, 0], tzDate: (at) => uPlot.tzDate(new Date(at), "Etc/UTC"),
    cursor: { y: false, points: { show: false }, drag: { x: true, setScale: false, dist: 6 } },
    scales: {
      x: step ? { range: () => [times[0], times[times.length - 1] + step] } : {},
      y: { range: (_, low, high) => [Math.min(0, low ?? 0), high > 0 ? high * 1.05 : 1] },
    },
    axes: [
      { ...axisStyle, grid: { show: false }, size: 24, space: 70, values: (_, ticks) => ticks.map((at) => time(at).slice(...(at % 86_400_000 ? [11, at % 60_000 ? 19 : 16] : [5, 10]))) },
      { ...axisStyle, grid: { stroke: () => css("line"), width: 1 }, size: 56, values: (_, ticks) => ticks.map((n) => (isWhole && n % 1 ? "" : amount(n, drawing.unit))) },
    ],
    series: [{}, ...layers.map(({ s }) => (drawing.lines
      ? { stroke: () => css(s.colour), width: 1.5, points: { size: 3, fill: () => css(s.colour) } }
      : { fill: () => css(s.colour), width: 0, points: { show: false }, paths: uPlot.paths.bars?.({ size: [1, 60], gap: 1 }) }))],
    hooks: {
      drawClear: [(plot) => hatch(plot, blind, css("hatch"))],
      setSelect: [(plot) => zoom(plot.posToVal(plot.select.left, "x"), plot.posToVal(plot.select.left + plot.select.width, "x"))],
      setCursor: [({ cursor, width }) => {
        const at = times[cursor.idx ?? -1];
        tip.hidden = at === undefined || !series.length;
        if (tip.hidden) return;
        tip.classList.toggle("left", (cursor.left ?? 0) > width / 2);
        tip.replaceChildren(h("b", {}, time(at)), ...series.map((s) => {
          const value = valueOf(s, at);
          return h("div", {}, chip(s.colour), s.name, h("span", {}, value === null ? "no data" : amount(value, drawing.unit)));
        }));
      }],
    },
  };
  const plot = new uPlot(options, [times.map((at) => at + step / 2), ...layers.map(({ data }) => data)], holder);
  const observer = new ResizeObserver(() => holder.clientWidth && plot.setSize({ width: holder.clientWidth, height }));
  observer.observe(holder);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => plot.redraw(), { signal });
  signal.addEventListener("abort", () => observer.disconnect());
  new ResizeObserver(() => signal.aborted && !holder.isConnected && plot.destroy()).observe(holder);
  return h("div", {}, holder, legend(series.map((s) => s.name), series.map((s) => s.colour), blind.some(([from, to]) => to - from > (until - since) / 500)));
}

/** @param {Grid} grid @param {Drawing} drawing */
export function bars(grid, drawing) {
  if (!grid.rows.length) return quiet("No rows.");
  const names = drawing.y ?? [];
  const [x, ys, colours] = [indexOf(grid, drawing.x), names.map((name) => indexOf(grid, name)), coloursOf(names)];
  const rows = grid.rows.slice(0, mostBars);
  const total = (/** @type {Cell[]} */ row) => ys.reduce((sum, y) => sum + Number(row[y]), 0);
  const longest = Math.max(...rows.map(total)) || 1;
  return h("div", { class: "bars" }, rows.map((row) => h("div", {},
    h("span", { title: row[x] ?? "" }, row[x] || "(none)"), h("span", {}, ys.every((y) => row[y] === null) ? "unknown" : amount(total(row), drawing.unit)),
    h("div", {}, ys.map((y, i) => styled(h("i", { title: `${names[i]}: ${row[y]}` }), { size: Math.max(0, Number(row[y])) / longest, colour: `var(--${colours[i]})` }))))),
  rows.length < grid.rows.length && quiet(`${grid.rows.length - rows.length} more are in the table.`), names.length > 1 && legend(names, colours, false));
}
