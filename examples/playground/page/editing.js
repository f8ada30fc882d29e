// Adding, moving and removing points, with a pointer or with the keyboard.

import { byId, clamped, rounded, say } from "./dom.js";
import { MOST_POINTS, SIDE, TOO_MANY_POINTS, isInPlane } from "./scene.js";
import { change, scene } from "./store.js";

// A press takes hold of whatever is within this many pixels.
const REACH = { mouse: 12, finger: 16 };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const LARGE_MOVE = 0.1;
const SMALL_MOVE = 0.01;
// Every place is this near to one that the cursor's large moves can reach.
const CURSOR_REACH = LARGE_MOVE * 0.75;

const plane = byId("plane");

/** What the user is attending to. `chosen` and `hovered` are indices in `scene.points`, or −1. */
export const attention = { chosen: -1, hovered: -1, cursor: { x: SIDE / 2, y: SIDE / 2 } };

/** Start listening. `handles()` gives the view's own things to drag, each with a `dragTo`. */
export function listen(handles, redraw) {
  let held = null;
  let emptyPlace = null;
  const targetAt = (event, reach) => nearest([...handles(), ...draggablePoints()], event, reach);
  const reachOf = (event) => (event.pointerType === "touch" ? REACH.finger : REACH.mouse);

  plane.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary) {
      return;
    }
    const target = targetAt(event, reachOf(event));
    emptyPlace = target ? null : placeOf(event);
    attention.chosen = target?.index ?? -1;
    if (tool() === "remove" && attention.chosen >= 0) {
      removeChosen();
    } else if (target) {
      // The target keeps its distance from the pointer, so that a press alone does not move it.
      const { x, y } = placeOf(event);
      held = { ...target, offset: { x: target.x - x, y: target.y - y } };
      plane.setPointerCapture(event.pointerId);
    }
    redraw();
  });

  plane.addEventListener("pointermove", (event) => {
    if (held && event.isPrimary) {
      const { x, y } = placeOf(event);
      held.dragTo(snapped({ x: x + held.offset.x, y: y + held.offset.y }));
    } else {
      const target = targetAt(event, reachOf(event));
      plane.classList.toggle("on-something", Boolean(target));
      hover(target?.index ?? -1);
    }
  });
  plane.addEventListener("lostpointercapture", () => (held = null));
  plane.addEventListener("pointerleave", () => hover(-1));

  // A point is added on a click and not on a press, so that a finger can scroll past the plane.
  plane.addEventListener("click", (event) => {
    const hasStayed = emptyPlace && nearest([emptyPlace], event, REACH.finger);
    if (hasStayed && isInPlane(emptyPlace)) {
      add(snapped(emptyPlace));
    }
    emptyPlace = null;
  });
  // But a finger that is on a point drags it.
  plane.addEventListener("touchmove", (event) => held && event.preventDefault(), {
    passive: false,
  });

  plane.addEventListener("focus", redraw);
  plane.addEventListener("blur", () => {
    attention.chosen = -1;
    redraw();
  });
  byId("tools").addEventListener("change", redraw);

  plane.addEventListener("keydown", (event) => {
    const action = event.ctrlKey || event.metaKey || event.altKey ? null : actionOf(event);
    if (action) {
      event.preventDefault();
      attention.hovered = -1;
      action();
      redraw();
    }
  });

  function hover(index) {
    if (index !== attention.hovered) {
      attention.hovered = index;
      redraw();
    }
  }
}

function actionOf({ key, shiftKey }) {
  if (key in ARROWS) {
    return () => nudge(ARROWS[key], shiftKey ? SMALL_MOVE : LARGE_MOVE);
  }
  const chosen = scene.points[attention.chosen];
  const always = {
    enter: clickAtCursor,
    n: () => choose(1),
    p: () => choose(-1),
  };
  const withAPoint = chosen && {
    delete: removeChosen,
    backspace: removeChosen,
    f: () => edit(attention.chosen, { label: -chosen.label }),
    h: () => edit(attention.chosen, { heldOut: !chosen.heldOut }),
    escape: letGo,
    enter: tool() === "remove" ? removeChosen : letGo,
  };
  const name = key === " " ? "enter" : key.toLowerCase();
  return { ...always, ...withAPoint }[name];
}

function nudge([right, up], distance) {
  const chosen = scene.points[attention.chosen];
  const { x, y } = chosen ?? attention.cursor;
  attention.cursor = snapped({ x: x + right * distance, y: y + up * distance });
  if (chosen) {
    edit(attention.chosen, attention.cursor);
  }
}

function choose(direction) {
  const count = scene.points.length;
  if (count === 0) {
    attention.chosen = -1;
  } else if (attention.chosen < 0) {
    attention.chosen = direction > 0 ? 0 : count - 1;
  } else {
    attention.chosen = (attention.chosen + direction + count) % count;
  }
}

function letGo() {
  attention.cursor = snapped(scene.points[attention.chosen]);
  attention.chosen = -1;
}

function clickAtCursor() {
  const { x, y } = attention.cursor;
  attention.chosen = scene.points.findIndex(
    (each) => Math.hypot(each.x - x, each.y - y) < CURSOR_REACH,
  );
  if (attention.chosen < 0) {
    add(attention.cursor);
  } else if (tool() === "remove") {
    removeChosen();
  }
}

function add(place) {
  if (tool() === "remove") {
    return;
  }
  if (scene.points.length >= MOST_POINTS) {
    say("notice", `${TOO_MANY_POINTS}. Remove some first.`);
    return;
  }
  change({ points: [...scene.points, { ...place, label: Number(tool()), heldOut: false }] });
}

function edit(index, fields) {
  change({
    points: scene.points.map((each, at) => (at === index ? { ...each, ...fields } : each)),
  });
}

function removeChosen() {
  const index = attention.chosen;
  letGo();
  attention.hovered = -1;
  change({ points: scene.points.filter((_, at) => at !== index) });
}

export function tool() {
  return document.querySelector("[name=tool]:checked").value;
}

function draggablePoints() {
  return scene.points.map(({ x, y }, index) => ({ x, y, index, dragTo: (to) => edit(index, to) }));
}

function nearest(targets, event, reachInPixels) {
  const { x, y } = placeOf(event);
  const distanceTo = (target) => Math.hypot(target.x - x, target.y - y);
  const reach = (reachInPixels * SIDE) / plane.clientWidth;
  const inReach = targets.filter((target) => distanceTo(target) <= reach);
  return inReach.sort((one, other) => distanceTo(one) - distanceTo(other))[0];
}

function placeOf({ clientX, clientY }) {
  const { left, bottom, width } = plane.getBoundingClientRect();
  return { x: ((clientX - left) * SIDE) / width, y: ((bottom - clientY) * SIDE) / width };
}

/** The nearest place in the plane with two decimals, which are about a pixel. */
function snapped({ x, y }) {
  return { x: rounded(clamped(x, 0, SIDE), 2), y: rounded(clamped(y, 0, SIDE), 2) };
}
