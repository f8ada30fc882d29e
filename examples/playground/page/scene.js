// The scene: the points and every setting. It is a frozen value, and the page's address spells it.

export const SIDE = 4;
// Beyond this, points cover one another, and a drag is no longer smooth.
export const MOST_POINTS = 300;
export const TOO_MANY_POINTS = `The playground takes at most ${MOST_POINTS} points`;
// No slider comes near this, and its square is still far from overflow.
export const LARGEST_NUMBER = 1e30;

export const FIRST_SCENE = Object.freeze({
  points: [],
  kernel: "radial_bias(1.0)",
  C: 1,
  w1: 1,
  w2: 0.3,
  b: -2.5,
  compare: false,
  rule: "gain",
  step: 0,
  view: "margin",
});

// A point is a letter and its coordinates, as in p1.5_2.25. The letter is p for the class +1 and
// n for −1, and it is a capital if the point is held out.
const POINT = /([pnPN])([\d.]+)_([\d.]+)/g;

// Each of these reads one field of an address, or gives undefined.
const READERS = {
  points: readPoints,
  kernel: (text) => text,
  C: (text) => readNumber(text, (value) => value > 0),
  w1: readNumber,
  w2: readNumber,
  b: readNumber,
  compare: (text) => (["true", "false"].includes(text) ? text === "true" : undefined),
  rule: (text) => ["gain", "platt", "simple"].find((name) => name === text),
  step: (text) => readNumber(text, (value) => Number.isSafeInteger(value) && value >= 0),
  // Every field is required, and this one is last. So a link that was cut short is always noticed.
  view: (text) => ["margin", "kernel", "steps"].find((name) => name === text),
};

/** The part of the address that follows the #. */
export function addressOf(scene) {
  const fields = { ...scene, points: scene.points.map(pointText).join("") };
  return Object.keys(READERS)
    .map((name) => `${name}=${encodeURIComponent(fields[name])}`)
    .join("&");
}

/** The scene that an address spells. It throws an error that says what is wrong with it. */
export function sceneFrom(address) {
  // In a kernel that was typed into the address, + is a sum, and does not stand for a space.
  const fields = new URLSearchParams(address.replaceAll("+", "%2B"));
  const scene = {};
  for (const [name, read] of Object.entries(READERS)) {
    if (!fields.has(name)) {
      throw new Error(`It has no “${name}”, so it may have been cut short`);
    }
    scene[name] = read(fields.get(name));
    if (scene[name] === undefined) {
      throw new Error(`Its “${name}” is damaged or cut short`);
    }
  }
  return Object.freeze(scene);
}

export function isInPlane({ x, y }) {
  return x >= 0 && x <= SIDE && y >= 0 && y <= SIDE;
}

function pointText({ x, y, label, heldOut }) {
  const letter = label > 0 ? "p" : "n";
  return `${heldOut ? letter.toUpperCase() : letter}${x}_${y}`;
}

function readPoints(text) {
  const points = [...text.matchAll(POINT)].map(([, letter, x, y]) => ({
    x: Number(x),
    y: Number(y),
    label: "pP".includes(letter) ? 1 : -1,
    heldOut: "PN".includes(letter),
  }));
  if (points.length > MOST_POINTS) {
    throw new Error(`${TOO_MANY_POINTS}, and it has ${points.length}`);
  }
  const hasOnlyPoints = text.replace(POINT, "") === "";
  return hasOnlyPoints && points.every(isInPlane) ? points : undefined;
}

function readNumber(text, isAllowed = () => true) {
  const value = text.trim() === "" ? NaN : Number(text);
  return Math.abs(value) <= LARGEST_NUMBER && isAllowed(value) ? value : undefined;
}
