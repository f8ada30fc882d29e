// A slider, with a box beside it in which to type an exact value.

import { element } from "./dom.js";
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

  box.addEventListener("input", () => box.setCustomValidity(""));
  box.addEventListener("change", () => {
    box.setCustomValidity(faultIn(box.valueAsNumber));
    if (box.reportValidity()) {
      onInput(box.valueAsNumber);
    }
  });

  function faultIn(value) {
    if (!(Math.abs(value) <= LARGEST_NUMBER)) {
      return `Type a number, of at most ${LARGEST_NUMBER}.`;
    }
    return logarithmic && value <= 0 ? `${name} must be above 0.` : "";
  }

  let shown = null;
  return (value) => {
    // Setting the same value again would wipe out whatever is being typed.
    if (value === shown) {
      return;
    }
    shown = value;
    box.value = Number.isFinite(value) ? value : "";
    box.placeholder = Number.isFinite(value) ? "" : "∞";
    box.setCustomValidity("");
    range.setAttribute("aria-valuetext", value);
    // An answer may lag behind the pointer, and must not pull the slider back from under it.
    if (!range.matches(":active")) {
      const position = logarithmic ? Math.log10(Math.abs(value)) : value;
      range.value = Math.min(Math.max(position, low), high);
    }
  };
}
