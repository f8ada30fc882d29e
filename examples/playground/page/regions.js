// The coloured regions, the boundary and the margins, drawn from a square grid of decisions.

import { byId } from "./dom.js";

const canvas = byId("regions");
const pen = canvas.getContext("2d");

// From the lowest decisions up, each colour covers all that lies above its level.
const BELOW_ALL = "#c6dff0";
const BANDS = [
  { level: -1, colour: "#e9f3f9", lineWidth: 1 },
  { level: 0, colour: "#fdf5e4", lineWidth: 2.5 },
  { level: 1, colour: "#f8e0ad", lineWidth: 1 },
];

/** Give the canvas a pixel for each of the screen's. It must then be drawn again. */
export function fitRegions() {
  canvas.width = canvas.height = Math.round(canvas.clientWidth * devicePixelRatio);
}

/** Draw these decisions, which run along the rows from the bottom left. With none, draw nothing. */
export function drawRegions(decisions) {
  pen.reset();
  // Before the first pivot every decision is zero, and no place belongs to either class.
  if (!decisions?.some((value) => value !== 0)) {
    return;
  }
  const cells = Math.sqrt(decisions.length) - 1;
  const scale = canvas.width / cells;
  pen.setTransform(scale, 0, 0, -scale, 0, canvas.height);
  pen.fillStyle = BELOW_ALL;
  pen.fillRect(0, 0, cells, cells);

  const bands = BANDS.map((band) => ({ ...band, ...contour(decisions, cells, band.level) }));
  for (const { colour, area } of bands) {
    pen.fillStyle = colour;
    pen.fill(area);
  }
  pen.strokeStyle = "#222";
  pen.lineCap = "round";
  for (const { lineWidth, line } of bands) {
    pen.lineWidth = (lineWidth * devicePixelRatio) / scale;
    pen.stroke(line);
  }
}

/** The area where the values are above the level, and its edge, by marching squares. */
function contour(values, cells, level) {
  const area = new Path2D();
  const line = new Path2D();
  const heightAt = (x, y) => values[y * (cells + 1) + x] - level;
  const isAbove = (x, y) => heightAt(x, y) > 0;
  const corner = (x, y) => ({ x, y, height: heightAt(x, y) });
  for (let y = 0; y < cells; y++) {
    // Most cells lie wholly above or below the level. A run of those above it is one rectangle.
    let run = 0;
    for (let x = 0; x < cells; x++) {
      const cornersAbove = [
        isAbove(x, y),
        isAbove(x + 1, y),
        isAbove(x + 1, y + 1),
        isAbove(x, y + 1),
      ];
      if (!cornersAbove.includes(false)) {
        run += 1;
        continue;
      }
      addRun(area, x, y, run);
      run = 0;
      if (cornersAbove.includes(true)) {
        addCrossedCell(area, line, [
          corner(x, y),
          corner(x + 1, y),
          corner(x + 1, y + 1),
          corner(x, y + 1),
        ]);
      }
    }
    addRun(area, cells, y, run);
  }
  return { area, line };
}

function addRun(area, x, y, run) {
  if (run > 0) {
    area.rect(x - run, y, run, 1);
  }
}

/** Walk round a cell, and keep the corners above the level and the places where a side crosses it. */
function addCrossedCell(area, line, corners) {
  const outline = [];
  corners.forEach((from, side) => {
    const to = corners[(side + 1) % 4];
    const startsAbove = from.height > 0;
    const endsAbove = to.height > 0;
    if (startsAbove) {
      outline.push(from);
    }
    if (startsAbove !== endsAbove) {
      const share = from.height / (from.height - to.height);
      const x = from.x + share * (to.x - from.x);
      const y = from.y + share * (to.y - from.y);
      outline.push({ x, y, isCrossing: true });
    }
  });
  area.moveTo(outline[0].x, outline[0].y);
  outline.forEach((from, index) => {
    const to = outline[(index + 1) % outline.length];
    area.lineTo(to.x, to.y);
    if (from.isCrossing && to.isCrossing) {
      line.moveTo(from.x, from.y);
      line.lineTo(to.x, to.y);
    }
  });
}
