// The buttons that replace all the points at once.

import { byId, onClick, say } from "./dom.js";
import { attention } from "./editing.js";
import { ask } from "./python.js";
import { FIRST_SCENE } from "./scene.js";
import { replaceWork, scene, supply } from "./store.js";

const FIRST_SET = { name: "noisy", count: 40 };

for (const button of byId("sets").children) {
  button.addEventListener("click", async () => {
    const details = { name: button.textContent, count: Number(byId("count").value) };
    replacePoints(await ask("take", scene, details));
  });
}
onClick("clear", () => replacePoints({ points: [] }));
onClick("hold-out", async () => {
  if (hasHeldOut()) {
    replacePoints({ points: scene.points.map((point) => ({ ...point, heldOut: false })) });
    return;
  }
  const asked = scene;
  const answer = await ask("hold_out", asked);
  // A point that was added meanwhile would be lost.
  if (scene.points === asked.points) {
    replacePoints(answer);
  }
});

export function showSettings() {
  say("hold-out", hasHeldOut() ? "Hold out none" : "Hold out a quarter");
}

/** Give the page some points to begin with, unless a link or the user has done so. */
export async function takeFirstSet() {
  const isUntouched = () => scene.points === FIRST_SCENE.points;
  const answer = isUntouched() ? await ask("take", scene, FIRST_SET) : {};
  if (isUntouched() && answer.points) {
    supply({ points: answer.points });
  }
}

function hasHeldOut() {
  return scene.points.some(({ heldOut }) => heldOut);
}

function replacePoints({ points, error }) {
  if (error) {
    say("notice", error);
  } else {
    attention.chosen = -1;
    replaceWork({ points });
  }
  // On a phone these buttons are far below the plane, where the result would go unseen.
  byId("plane").scrollIntoView({ block: "nearest" });
}
