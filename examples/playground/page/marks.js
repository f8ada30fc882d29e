// The shapes that are drawn on the plane. Each takes places in the plane's own coordinates.

import { byId, shape } from "./dom.js";
import { SIDE } from "./scene.js";

// The plane's SVG is this many units wide, and its y runs downwards.
const UNITS = 400;
// The classes' shapes are those of the legend in index.html.
const OUTLINES = Object.fromEntries(
  ["positive", "negative"].map((id) => [id, byId(id).getAttribute("d")]),
);

function inUnits({ x, y }) {
  return [(x * UNITS) / SIDE, UNITS - (y * UNITS) / SIDE];
}

function at(place, tag, attributes, text) {
  return shape(tag, { ...attributes, transform: `translate(${inUnits(place)})` }, text);
}

export function classOf({ label }) {
  return label > 0 ? "positive" : "negative";
}

export function point(each) {
  const style = `${classOf(each)} ${each.heldOut ? "held-out" : ""}`;
  return at(each, "path", { d: OUTLINES[classOf(each)], class: style });
}

export function ring(place) {
  return at(place, "circle", { r: 8.5, class: "ring" });
}

export function cross(place) {
  return at(place, "path", { d: "M-7,-7 7,7M-7,7 7,-7", class: "cross" });
}

export function square(place, style) {
  return at(place, "path", { d: "M-11,-11H11V11H-11Z", class: style });
}

export function cursor(place) {
  return at(place, "path", { d: "M-12,0H-3M3,0H12M0,-12V-3M0,3V12", class: "cursor" });
}

export function handle(place) {
  return at(place, "path", { d: "M0,-9 9,0 0,9 -9,0Z", class: "handle" });
}

export function segment(from, to, style) {
  return shape("path", { d: `M${inUnits(from)}L${inUnits(to)}`, class: style });
}

/** A few characters beside a place, on the side that is away from the plane's nearer edge. */
export function tag(place, text, { large = false } = {}) {
  const distance = large ? 14 : 7;
  const isOnTheRight = place.x > SIDE * 0.9;
  const attributes = {
    x: isOnTheRight ? -distance : distance,
    y: place.y > SIDE * 0.95 ? distance + 4 : 4 - distance,
    "text-anchor": isOnTheRight ? "end" : "start",
    class: large ? "tag large" : "tag",
  };
  return at(place, "text", attributes, text);
}
