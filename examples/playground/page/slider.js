// A slider, with a box beside it in which to type an exact value.

import { clamped, element, say } from "./dom.js";
import { LARGEST_NUMBER } from "./scene.js";

let count = 0;

/**
 * Add a slider to `parent`, and give a function that sets the value that it shows.
 * If it is logarithmic, then `low`, `high` and `step` are exponents of ten.
 */
export function addSlider(parent, { name, low, high, step, logarithmic = false }, onInput) {
  const id = `slider-${++count}`;
  const range = element("input", { id, type: "range", min: low, max: high, step });
  const box = element("input", { type: "number", step: "any", "aria-label": `${name}, typed` });
  const row = element("div", { class: "slider" });
  row.append(element("label", { for: id }, name), range, box);
  parent.append(row);

  range.addEventListener("input", () => {
    const position = range.valueAsNumber;
    onInput(logarithmic ? Number((10 ** position).toPrecision(2)) : position);
  });

  box.addEventListener("change", () => {
    const typed = box.valueAsNumber;
    // The box shows the scene's value, and so takes the typed one only when the scene has.
    fillBox();
    if (!(Math.abs(typed) <= LARGEST_NUMBER)) {
      say("notice", `${name} must be a number, of at most ${LARGEST_NUMBER}.`);
    } else if (logarithmic && typed <= 0) {
      say("notice", `${name} must be above 0.`);
    } else {
      onInput(typed);
    }
  });

  let shown = null;

  function fillBox() {
    box.value = Number.isFinite(shown) ? shown : "";
    box.placeholder = Number.isFinite(shown) ? "" : "∞";
  }

  return (value) => {
    // Setting the same value again would wipe out whatever is being typed.
    if (value === shown) {
      return;
    }
    shown = value;
    fillBox();
    range.setAttribute("aria-valuetext", value);
    // An answer may lag behind the pointer, and must not pull the slider back from under it.
    if (!range.matches(":active")) {
      const position = logarithmic ? Math.log10(Math.abs(value)) : value;
      range.value = clamped(position, low, high);
    }
  };
}
