// The Kernel view. views/kernel.py computes what it shows.

import { onClick, say, setAvailable, written } from "./dom.js";
import * as marks from "./marks.js";
import { ask } from "./python.js";
import { takeWhatWasTyped } from "./settings.js";
import { replaceWork, scene } from "./store.js";

const ABOUT_TUNING =
  "It sets C and the parameters by cross-validation, and never sees the held-out points.";

// What is said beside the button stays for as long as this scene's model does.
let reportedScene = null;
let isTuning = false;

onClick("tune", async () => {
  if (!(await takeWhatWasTyped())) {
    return;
  }
  const asked = scene;
  isTuning = true;
  setAvailable("tune", false);
  say("tuning", "Tuning…");
  const answer = await ask("tune", asked);
  isTuning = false;
  setAvailable("tune", true);
  if (answer.error) {
    report(answer.error);
  } else if (!hasSameModel(asked, scene)) {
    report("The scene changed during tuning, so the result was not used.");
  } else if (answer.lossAfter >= answer.lossBefore) {
    report(`Tuning found nothing better than these settings. ${answer.warning}`);
  } else {
    replaceWork({ C: answer.C, kernel: answer.kernel });
    const [before, after] = [answer.lossBefore, answer.lossAfter].map(written);
    report(
      `On the training points, the cross-validated loss fell from ${before} to ${after}. ${answer.warning}`,
    );
  }
});

export function showSettings() {
  if (!isTuning && !(reportedScene && hasSameModel(reportedScene, scene))) {
    say("tuning", ABOUT_TUNING);
  }
}

export function showAnswer({ heldOut, supportVectors, margin }, points) {
  say("accuracy", heldOut ? `${(100 * heldOut.accuracy).toFixed(1)}%` : "–");
  say(
    "tally",
    heldOut ? `${heldOut.right} of ${heldOut.count} right` : "hold out some points first",
  );
  say("support", supportVectors);
  say("training", `of ${points.length} training points`);
  say("width", written(margin));
}

export function marksOf(answer, points, allPoints) {
  const rings = points.filter((_, row) => answer.alphas[row] > 0).map(marks.ring);
  const crosses = (answer.heldOut?.wrong ?? []).map((index) => marks.cross(allPoints[index]));
  return { under: [], over: [...rings, ...crosses] };
}

export function headline({ heldOut }) {
  return heldOut ? `${heldOut.right} of ${heldOut.count} held-out points are right.` : "";
}

export function describe(answer, row) {
  return `weight α = ${written(answer.alphas[row])}`;
}

function report(text) {
  reportedScene = scene;
  say("tuning", text);
}

function hasSameModel(one, other) {
  return ["points", "kernel", "C"].every((field) => one[field] === other[field]);
}
