// The loop of the page. When the scene changes, the points are drawn at once and Python is asked
// about it. When the answer comes, the rest is drawn. No script here fits or scores anything.

import { byId, draw, onClick, say } from "./dom.js";
import { attention, listen, tool } from "./editing.js";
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
// If an answer takes longer than this, the old one fades, so that nobody takes it for the new.
const MILLISECONDS_TO_FADE = 400;

// This is the latest answer with the scene that it is about, or null if there is none to show.
let latest = null;

const askAboutScene = oneAtATime(async () => {
  await sets.takeFirstSet();
  const asked = scene;
  const fading = setTimeout(() => document.body.classList.add("working"), MILLISECONDS_TO_FADE);
  const answer = await ask(asked.view, asked);
  clearTimeout(fading);
  document.body.classList.remove("working");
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

function marksOfAnswer() {
  if (latest === null) {
    return { under: [], over: [] };
  }
  // A dragged point takes its ring along, without waiting for the answer.
  const points = isAnswerAboutThesePoints() ? scene.points : latest.asked.points;
  return VIEWS[scene.view].marksOf(latest.answer, trainingPoints(points), points);
}

function drawMarks() {
  const { under, over } = marksOfAnswer();
  const chosen = scene.points[attention.chosen];
  draw("under", under);
  draw("points", scene.points.map(marks.point));
  draw("over", [chosen ? marks.square(chosen, "chosen") : marks.cursor(attention.cursor), ...over]);
  say("readout", readout(attention.hovered >= 0 ? attention.hovered : attention.chosen));
}

function readout(index) {
  const point = scene.points[index];
  if (!point) {
    const { x, y } = attention.cursor;
    const usesKeys = byId("plane").matches(":focus-visible");
    const verb = tool() === "remove" ? "remove" : "add";
    const headline = latest ? VIEWS[scene.view].headline(latest.answer) : "";
    return usesKeys
      ? `Cursor at (${x}, ${y}). Press Enter to ${verb} a point, or N to choose one.`
      : `${headline} Click to ${verb} a point.`;
  }
  const where = `(${point.x}, ${point.y}), class ${point.label > 0 ? "+1" : "−1"}`;
  if (point.heldOut) {
    return `Held out: ${where}`;
  }
  // Points are numbered as fsvm numbers them, among those that it trains on.
  const row = isAnswerAboutThesePoints() ? latest.answer.indices.indexOf(index) : -1;
  return row < 0
    ? where
    : `Point ${row}: ${where}; ${VIEWS[scene.view].describe(latest.answer, row)}`;
}

/** Whether the latest answer is about the scene's points, but perhaps for one that is being moved. */
function isAnswerAboutThesePoints() {
  const changed = scene.points.filter((point, index) => point !== latest?.asked.points[index]);
  return latest?.asked.points.length === scene.points.length && changed.length <= 1;
}

function trainingPoints(points) {
  return latest.answer.indices.map((index) => points[index]);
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
new ResizeObserver(() => {
  fitRegions();
  drawRegions(latest?.answer.decisions);
}).observe(byId("plane"));
listen(() => (scene.view === "margin" && latest ? margin.handles() : []), drawMarks);
watch(showScene);
