// The loop of the page. When the scene changes, the points are drawn at once and Python is asked
// about it. When the answer comes, the rest is drawn. No script here fits or scores anything.

import { byId, draw, onClick, say } from "./dom.js";
import { attention, listen } from "./editing.js";
import * as kernel from "./kernel.js";
import * as margin from "./margin.js";
import * as marks from "./marks.js";
import { ask, oneAtATime } from "./python.js";
import { drawRegions, fitRegions } from "./regions.js";
import * as sets from "./sets.js";
import * as settings from "./settings.js";
import * as steps from "./steps.js";
import { change, scene, watch } from "./store.js";

// A view has `showAnswer` for its panel, and `marksOf` for the plane. Under the plane goes its
// `headline`, or what `describe` says of one point.
const VIEWS = { margin, kernel, steps };

// This is the latest answer with the scene that it is about, or null if there is none to show.
let latest = null;

const askAboutScene = oneAtATime(async () => {
  await firstSet;
  const asked = scene;
  const answer = await ask(asked.view, asked);
  if (asked.view === scene.view) {
    say("message", answer.error ?? answer.warning);
    showAnswer(answer.error ? null : { answer, asked });
  }
  byId("plane").setAttribute("aria-busy", asked !== scene);
});

function showScene() {
  if (document.body.dataset.view !== scene.view) {
    document.body.dataset.view = scene.view;
    say("message", "");
    showAnswer(null);
  }
  document.querySelector(`[name=view][value=${scene.view}]`).checked = true;
  [margin, kernel, steps, settings, sets].forEach((part) => part.showSettings());
  drawMarks();
  byId("plane").setAttribute("aria-busy", true);
  askAboutScene();
}

function showAnswer(next) {
  latest = next;
  document.body.classList.toggle("answered", latest !== null);
  drawRegions(latest?.answer.decisions);
  drawMarks();
  if (latest === null) {
    steps.showNoAnswer();
    return;
  }
  const { answer, asked } = latest;
  VIEWS[asked.view].showAnswer(answer, trainingPoints(asked.points), asked);
  say("program", answer.program);
  say("copy", "Copy");
}

function drawMarks() {
  let { under, over } = { under: [], over: [] };
  if (latest) {
    // A dragged point takes its ring along, without waiting for the answer.
    const points = isAnswerAboutThesePoints() ? scene.points : latest.asked.points;
    ({ under, over } = VIEWS[latest.asked.view].marksOf(
      latest.answer,
      trainingPoints(points),
      points,
    ));
  }
  const chosen = scene.points[attention.chosen];
  draw("under", under);
  draw("points", scene.points.map(marks.point));
  draw("over", [chosen ? marks.square(chosen, "chosen") : marks.cursor(attention.cursor), ...over]);
  say("readout", readout(attention.hovered >= 0 ? attention.hovered : attention.chosen));
}

function readout(place) {
  const point = scene.points[place];
  if (!point) {
    const { x, y } = attention.cursor;
    const usesKeys = byId("plane").matches(":focus-visible");
    return usesKeys
      ? `Cursor at (${x}, ${y}). Enter adds a point; N chooses one.`
      : `${latest ? VIEWS[scene.view].headline(latest.answer) : ""} Click to add a point.`;
  }
  const where = `(${point.x}, ${point.y}), class ${point.label > 0 ? "+1" : "−1"}`;
  if (point.heldOut) {
    return `Held out: ${where}`;
  }
  // Points are numbered as fsvm numbers them, among those that it trains on.
  const row = isAnswerAboutThesePoints() ? latest.answer.places.indexOf(place) : -1;
  return row < 0
    ? where
    : `Point ${row}: ${where}; ${VIEWS[scene.view].describe(latest.answer, row)}`;
}

function isAnswerAboutThesePoints() {
  return latest?.asked.points.length === scene.points.length;
}

function trainingPoints(points) {
  return latest.answer.places.map((place) => points[place]);
}

onClick("copy", async () => {
  // A page that is served without https has no clipboard, so the text is selected too.
  getSelection().selectAllChildren(byId("program"));
  try {
    await navigator.clipboard.writeText(byId("program").textContent);
    say("copy", "Copied");
  } catch {
    say("copy", "Selected: now copy it");
  }
});
byId("views").addEventListener("change", ({ target }) => change({ view: target.value }));
["focus", "blur"].forEach((kind) => byId("plane").addEventListener(kind, drawMarks));
new ResizeObserver(() => {
  fitRegions();
  drawRegions(latest?.answer.decisions);
}).observe(byId("plane"));
listen(() => (scene.view === "margin" && latest ? margin.handles() : []), drawMarks);

// The address is read first, since the first set is only for a page that has no scene in it.
const firstSet = Promise.resolve().then(sets.takeFirstSet);
watch(showScene);
