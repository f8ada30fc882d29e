// The kernel's field, and the sliders for its parameters and for C.

import { byId, say } from "./dom.js";
import { ask, oneAtATime } from "./python.js";
import { addSlider } from "./slider.js";
import { change, scene } from "./store.js";

const field = byId("expression");
const setC = addSlider(
  byId("cost-slider"),
  { name: "C", low: -2, high: 3, step: 0.05, logarithmic: true },
  (C) => change({ C }),
);

// This is the kernel for which the field and the sliders were last filled in.
let shownKernel = null;
let setters = new Map();
// These wait for Python: text that was entered, and the parameters that sliders have moved.
let enteredText = null;
let moved = {};

byId("kernel-form").addEventListener("submit", (event) => {
  event.preventDefault();
  enter(field.value);
});
for (const button of byId("suggestions").children) {
  button.addEventListener("click", () => enter(button.textContent));
}

export function showSettings() {
  setC(scene.C);
  // The kernel changed in some other way, such as by a link or by tuning.
  if (scene.kernel !== shownKernel && scene.view !== "margin") {
    shownKernel = field.value = scene.kernel;
    readKernel();
  }
}

/** Take whatever has been typed into the scene, and say whether that succeeded. */
export async function takeWhatWasTyped() {
  if (field.value === scene.kernel) {
    // A value that was typed beside a slider may still be waiting for Python.
    await readKernel();
  } else {
    await enter(field.value);
  }
  return field.value === scene.kernel;
}

function enter(text) {
  enteredText = text;
  moved = {};
  return readKernel();
}

/** Have Python read the kernel. The scene takes a new one only if that succeeds. */
const readKernel = oneAtATime(async () => {
  const before = scene.kernel;
  const text = enteredText ?? before;
  const changes = moved;
  const isEdit = enteredText !== null || Object.keys(changes).length > 0;
  enteredText = null;
  moved = {};

  const answer = await ask("sliders", { ...scene, kernel: text }, { changes });
  if (scene.kernel !== before) {
    return;
  }
  say("kernel-error", answer.error ?? "");
  if (answer.error) {
    if (!isEdit) {
      showSliders([]);
      say("caution", "");
    }
    return;
  }
  showSliders(answer.sliders);
  say("caution", answer.caution);
  if (isEdit) {
    shownKernel = field.value = answer.expression;
    change({ kernel: answer.expression });
  }
});

function showSliders(sliders) {
  const names = sliders.map(({ name }) => name);
  // Sliders are made anew only for another form of kernel, so that one in use keeps the focus.
  if (names.join() !== [...setters.keys()].join()) {
    byId("kernel-sliders").replaceChildren();
    setters = new Map(sliders.map((slider) => [slider.name, newSlider(slider)]));
  }
  sliders.forEach(({ name, value }) => setters.get(name)(value));
}

function newSlider(slider) {
  return addSlider(byId("kernel-sliders"), slider, (value) => {
    moved = { ...moved, [slider.name]: value };
    readKernel();
  });
}
