// The Margin view. views/margin.py computes what it shows.

import { drawBars, short } from "./charts.js";
import { byId, onClick, written } from "./dom.js";
import * as marks from "./marks.js";
import { SIDE, isInPlane } from "./scene.js";
import { addSlider } from "./slider.js";
import { change, replaceWork, scene } from "./store.js";

// With more slacks than this, their numbers would hide the points.
const MOST_TAGS = 30;
// A slack below this is the solver's rounding, on a point that lies on its margin.
const LEAST_SLACK = 1e-4;
// If the two diamonds were closer than this, w would be all but infinite.
const LEAST_SQUARED_DISTANCE = 1e-4;
const CENTRE = { x: SIDE / 2, y: SIDE / 2 };

const sliders = [
  { field: "w1", name: "w₁", low: -10, high: 10, step: 0.02 },
  { field: "w2", name: "w₂", low: -10, high: 10, step: 0.02 },
  { field: "b", name: "b", low: -40, high: 40, step: 0.05 },
].map(({ field, ...range }) => ({
  field,
  set: addSlider(byId("line-sliders"), range, (value) => change({ [field]: value })),
}));

let optimum = null;
// The line turns about its nearest place to this one, where it was last held.
let lastHeld = CENTRE;

byId("compare").addEventListener("change", ({ target }) => change({ compare: target.checked }));
onClick("adopt", () => replaceWork(tidied(optimum, 10)));

export function showSettings() {
  sliders.forEach(({ field, set }) => set(scene[field]));
  byId("compare").checked = scene.compare;
  document.body.classList.toggle("compared", scene.compare);
}

export function showAnswer(answer, points) {
  optimum = answer.optimum;
  byId("no-line").hidden = hasBoundary(optimum);
  for (const row of byId("primal").tBodies[0].rows) {
    row.cells[1].textContent = written(answer.yours[row.dataset.number]);
    row.cells[2].textContent = written(optimum[row.dataset.number]);
  }
  const { slacks } = answer.yours;
  const high = Math.max(2, Math.ceil(Math.max(...slacks)));
  // On a long axis, the text of the line at 1 would lie over that of the line at 0.
  const levels = [
    [1, high <= 8 ? "1" : ""],
    [high, short(high)],
  ];
  drawBars("slacks", slacks, points, { low: 0, high, levels });
}

export function marksOf(answer, points) {
  const { slacks } = answer.yours;
  const withSlack = points
    .map((point, row) => ({ ...point, slack: slacks[row] }))
    .filter(({ slack }) => slack > LEAST_SLACK);
  const under = scene.compare ? linesOf(answer.optimum) : [];
  if (hasBoundary(answer.yours)) {
    for (const point of withSlack) {
      const onItsMargin = shifted(answer.yours, point, point.label * point.slack);
      under.push(marks.segment(point, onItsMargin, "slack"));
    }
  }
  const tagged = withSlack.length <= MOST_TAGS ? withSlack : [];
  under.push(...tagged.map((point) => marks.tag(point, point.slack.toFixed(2))));
  const diamonds = handles();
  if (diamonds.length === 2) {
    under.push(marks.segment(...diamonds, "edge"));
  }
  return { under, over: diamonds.map(marks.handle) };
}

export function headline({ yours }) {
  return `Your objective is ${written(yours.objective)}.`;
}

export function describe(answer, row) {
  return `slack ξ = ${written(answer.yours.slacks[row])}`;
}

/** A diamond on the boundary, which moves the line, and one on a margin, which sets w. */
export function handles() {
  const onLine = hasBoundary(scene)
    ? [lastHeld, CENTRE].map((near) => onLevel(scene, near, 0))
    : [];
  const anchor = onLine.find(isInPlane);
  if (!anchor) {
    return [];
  }
  const through = (place, w1, w2) => {
    lastHeld = place;
    change(tidied({ w1, w2, b: -(w1 * place.x + w2 * place.y) }, 4));
  };
  const onBoundary = { ...anchor, dragTo: (place) => through(place, scene.w1, scene.w2) };
  const side = [1, -1].find((level) => isInPlane(shifted(scene, anchor, level)));
  if (!side) {
    return [onBoundary];
  }
  const turnTo = (place) => {
    // The margin of +1 is 1/‖w‖ from the boundary in the direction of w, and that of −1 is opposite.
    const [right, up] = [side * (place.x - anchor.x), side * (place.y - anchor.y)];
    const squaredDistance = right ** 2 + up ** 2;
    if (squaredDistance > LEAST_SQUARED_DISTANCE) {
      through(anchor, right / squaredDistance, up / squaredDistance);
    }
  };
  return [onBoundary, { ...shifted(scene, anchor, side), dragTo: turnTo }];
}

function tidied({ w1, w2, b }, digits) {
  const tidy = (value) => Number(value.toPrecision(digits));
  return { w1: tidy(w1), w2: tidy(w2), b: tidy(b) };
}

/** Whether w has a direction. It is zero if a model gives every point one class. */
function hasBoundary({ w1, w2 }) {
  return Math.hypot(w1, w2) > 0;
}

/** The place that is reached by going along w until the decision has risen by so much. */
function shifted({ w1, w2 }, { x, y }, rise) {
  const amount = rise / (w1 ** 2 + w2 ** 2);
  return { x: x + amount * w1, y: y + amount * w2 };
}

/** The nearest place to this one at which the decision equals the level. */
function onLevel(line, place, level) {
  return shifted(line, place, level - (line.w1 * place.x + line.w2 * place.y + line.b));
}

/** A line's boundary and margins, each drawn well past the edges of the plane. */
function linesOf(line) {
  const reach = SIDE / Math.hypot(line.w1, line.w2);
  return (hasBoundary(line) ? [-1, 0, 1] : []).map((level) => {
    const { x, y } = onLevel(line, CENTRE, level);
    const [from, to] = [-reach, reach].map((far) => ({
      x: x - far * line.w2,
      y: y + far * line.w1,
    }));
    return marks.segment(from, to, level === 0 ? "best" : "best thin");
  });
}
