// The Steps view. views/steps.py computes what it shows.

import { drawBars, drawCurve, short } from "./charts.js";
import { byId, element, onClick, say, setAvailable, written } from "./dom.js";
import * as marks from "./marks.js";
import { change, scene } from "./store.js";

// A step past the end of a run stands for its end, wherever a drag moves that.
const END = 1e6;
// Faster play takes several pivots at a time, since each picture needs a decision at every place.
const MOST_PICTURES_A_SECOND = 10;

let latest = null;
let isPlaying = false;
let timer = null;
// Clicks on Back are counted here while Python is still finding where the run ends.
let backFromEnd = 0;

onClick("first", () => goTo(0));
onClick("back", () => move(-1));
onClick("next", () => move(1));
onClick("last", () => goTo(END));
onClick("play", () => {
  setPlaying(!isPlaying);
  if (isPlaying) {
    change({ step: isShowingTheEnd() || scene.step === END ? 0 : scene.step + 1 });
  }
});
byId("rule").addEventListener("change", ({ target }) => change({ rule: target.value }));

export function showSettings() {
  byId("rule").value = scene.rule;
  showButtons();
  if (scene.view !== "steps") {
    setPlaying(false);
  }
}

export function showAnswer(answer, points, asked) {
  latest = { ...answer, askedStep: asked.step };
  say("pivots", answer.step);
  say("dual", written(answer.objectives.at(-1)));
  say("gap", written(answer.gap));
  say("candidate", answer.candidate);
  say("pivoted", answer.pivoted ?? "<Nothing>, without being called");
  say("story", storyOf(answer));
  say("about-rule", answer.aboutRule);
  for (const [name, source] of Object.entries(answer.sources)) {
    showSource(`${name}-source`, source);
  }
  drawWeights(answer, points, asked.C);
  drawCurve("objectives", answer.objectives, answer.optimum);

  showButtons();
  playOn(answer);
  if (backFromEnd > 0 && asked.step === END && scene.step === END) {
    goTo(answer.step - backFromEnd);
  }
}

export function showNoAnswer() {
  latest = null;
  setPlaying(false);
}

export function marksOf({ betas, pair }, points) {
  const rings = points.filter((_, row) => betas[row] !== 0).map(marks.ring);
  if (!pair) {
    return { under: [], over: rings };
  }
  const [i, j] = pair.map((row) => points[row]);
  const squares = [i, j].map((point) => marks.square(point, "link"));
  const tags = [marks.tag(i, "i", { large: true }), marks.tag(j, "j", { large: true })];
  return { under: [marks.segment(i, j, "link")], over: [...rings, ...squares, ...tags] };
}

export function headline({ step, pair }) {
  return pair ? `After pivot ${step}.` : `Finished after pivot ${step}.`;
}

export function describe({ betas, errors }, row) {
  return `β = ${written(betas[row])}, error = ${written(errors[row])}`;
}

function storyOf({ pair, betas, nextBetas, step, mostPivots }) {
  if (!pair) {
    return "No pair can improve the objective, so the rule gives Nothing, and bind passes that on. Under a true kernel, this state is optimal.";
  }
  if (!nextBetas) {
    return "The pair cannot move, so the run ends here.";
  }
  const [first, second] = pair.map(
    (row) => `β[${row}] from ${written(betas[row])} to ${written(nextBetas[row])}`,
  );
  const limit =
    step >= mostPivots
      ? ` The playground stops at ${mostPivots} pivots: try a smaller C, or another rule.`
      : "";
  return `The next pivot moves the marked pair: ${first}, and ${second}.${limit}`;
}

function drawWeights({ betas, pair }, points, C) {
  // Under a large C the bars would be too short to see, so the axis may end at a power of ten.
  const largest = Math.max(...betas.map(Math.abs));
  const high = largest > 0 ? Math.min(C, 10 ** Math.ceil(Math.log10(largest))) : C;
  const text = high === C ? "C" : short(high);
  const levels = [
    [high, text],
    [-high, `−${text}`],
  ];
  drawBars("weights", betas, points, { low: -high, high, levels, marked: pair });
}

/** Python's source, with its comments in grey and the words of Maybe in bold. */
function showSource(id, source) {
  if (byId(id).textContent === source) {
    return;
  }
  // Splitting by a group puts the matches at the odd indices.
  const pieces = source.split(/(#.*|\b(?:Some|Nothing)\b|\.(?:bind|map)\b)/).map((piece, index) => {
    if (index % 2 === 0) {
      return piece;
    }
    return piece.startsWith("#")
      ? element("span", { class: "comment" }, piece)
      : element("mark", {}, piece);
  });
  byId(id).replaceChildren(...pieces);
}

function isAtEnd({ nextBetas, step, mostPivots }) {
  return !nextBetas || step >= mostPivots;
}

function isShowingTheEnd() {
  return latest?.askedStep === scene.step && isAtEnd(latest);
}

function showButtons() {
  ["first", "back"].forEach((id) => setAvailable(id, scene.step > 0));
  ["next", "last"].forEach((id) => setAvailable(id, !isShowingTheEnd()));
}

/** Go forwards or backwards. Clicks may come faster than answers, and none is lost. */
function move(steps) {
  if (latest?.askedStep === scene.step) {
    goTo(latest.step + steps);
  } else if (scene.step === END) {
    backFromEnd = Math.max(backFromEnd - steps, 0);
  } else {
    goTo(scene.step + steps);
  }
}

function goTo(step) {
  backFromEnd = 0;
  setPlaying(false);
  change({ step: Math.max(step, 0) });
}

function setPlaying(shouldPlay) {
  isPlaying = shouldPlay;
  clearTimeout(timer);
  say("play", isPlaying ? "Pause" : "Play");
}

function playOn(answer) {
  setPlaying(isPlaying && !isAtEnd(answer));
  if (isPlaying) {
    const speed = Number(byId("speed").value);
    const pictures = Math.min(speed, MOST_PICTURES_A_SECOND);
    timer = setTimeout(() => change({ step: answer.step + speed / pictures }), 1000 / pictures);
  }
}
