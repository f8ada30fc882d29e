// Small helpers for the page's elements. Text is always set as text, and never parsed as HTML.

export function byId(id) {
  return document.getElementById(id);
}

export function say(id, text) {
  // A screen reader would read out an alert again if it were set to what it says already.
  if (byId(id).textContent !== String(text)) {
    byId(id).textContent = text;
  }
}

export function element(tag, attributes = {}, text = "") {
  return filled(document.createElement(tag), attributes, text);
}

export function shape(tag, attributes = {}, text = "") {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, text);
}

function filled(node, attributes, text) {
  for (const [name, value] of Object.entries(attributes)) {
    node.setAttribute(name, value);
  }
  node.textContent = text;
  return node;
}

/** Give an element these children. Those that it has already stay, which makes a drag much smoother. */
export function draw(id, nodes) {
  const old = [...byId(id).children];
  nodes.forEach((node, index) => {
    if (index >= old.length) {
      byId(id).append(node);
    } else if (!old[index].isEqualNode(node)) {
      old[index].replaceWith(node);
    }
  });
  old.slice(nodes.length).forEach((node) => node.remove());
}

/** Grey out a button. Unlike a truly disabled one, it keeps the keyboard's focus. */
export function setAvailable(id, isAvailable) {
  byId(id).setAttribute("aria-disabled", !isAvailable);
}

export function onClick(id, action) {
  byId(id).addEventListener("click", () => {
    if (byId(id).getAttribute("aria-disabled") !== "true") {
      action();
    }
  });
}

/** A number with three decimals, or with an exponent if those would be too many or all zero. */
export function written(value) {
  const size = Math.abs(value);
  if (size === Infinity) {
    return "∞";
  }
  const needsExponent = size >= 1e6 || (size > 0 && size < 1e-3);
  return (needsExponent ? value.toExponential(1) : value.toFixed(3)).replaceAll("-", "−");
}

export function rounded(value, decimals) {
  return Number(value.toFixed(decimals));
}

export function clamped(value, low, high) {
  return Math.min(Math.max(value, low), high);
}
