// The two kinds of small chart: a bar for each point, and a rising curve.

import { draw, shape } from "./dom.js";
import { classOf } from "./marks.js";

// These are the edges of the plotted area, within an SVG of 320 by 104 units.
const LEFT = 40;
const RIGHT = 314;
const TOP = 11;
const BOTTOM = 90;

/** Bars from 0 on an axis from `low` to `high`. `levels` are [value, text], and `marked` are positions. */
export function drawBars(id, values, points, { low, high, levels, marked = [] }) {
  const heightOf = scale(low, high, BOTTOM, TOP);
  const width = (RIGHT - LEFT) / values.length;
  const column = (position, from, to, style) =>
    shape("rect", {
      x: LEFT + position * width,
      y: Math.min(heightOf(from), heightOf(to)),
      width: width * 0.85,
      height: Math.abs(heightOf(from) - heightOf(to)),
      class: style,
    });
  draw(id, [
    ...marked.map((position) => column(position, low, high, "marked")),
    ...values.map((value, position) => column(position, 0, value, classOf(points[position]))),
    ...levelLine(heightOf(0), "0", "axis"),
    ...levels.flatMap(([value, text]) => levelLine(heightOf(value), text, "level")),
    ...footing("point 0", values.length - 1),
  ]);
}

/** A curve of values that rise from 0, under a line at the optimum if that is known. */
export function drawCurve(id, values, optimum) {
  const heightOf = scale(0, Math.max(optimum ?? 0, values.at(-1)) || 1, BOTTOM, TOP);
  // The axis doubles now and then, so that the curve does not shift at every step.
  const length = Math.max(16, 2 ** Math.ceil(Math.log2(values.length)));
  const across = scale(0, length, LEFT, RIGHT);
  const places = values.map((value, step) => [across(step), heightOf(value)]);
  const [cx, cy] = places.at(-1);
  draw(id, [
    ...levelLine(heightOf(0), "0", "axis"),
    ...(optimum === undefined ? [] : levelLine(heightOf(optimum), short(optimum), "level")),
    shape("text", { x: LEFT + 3, y: TOP - 2 }, optimum === undefined ? "" : "optimum"),
    shape("polyline", { points: places.join(" "), class: "curve" }),
    shape("circle", { cx, cy, r: 3 }),
    ...footing("pivot 0", length),
  ]);
}

/** A number in the few characters that an axis has room for. */
export function short(value) {
  const size = Math.abs(value);
  const text = size >= 1e5 || size < 0.01 ? value.toExponential(0) : Number(value.toPrecision(3));
  return String(text).replaceAll("-", "−");
}

function scale(low, high, from, to) {
  return (value) => from + ((value - low) / (high - low)) * (to - from);
}

function levelLine(y, text, style) {
  return [
    shape("path", { d: `M${LEFT},${y}H${RIGHT}`, class: style }),
    shape("text", { x: LEFT - 4, y: y + 3.5, "text-anchor": "end" }, text),
  ];
}

function footing(first, last) {
  return [
    shape("text", { x: LEFT, y: BOTTOM + 12 }, first),
    shape("text", { x: RIGHT, y: BOTTOM + 12, "text-anchor": "end" }, last),
  ];
}
