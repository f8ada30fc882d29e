// The one place where the scene changes. It keeps the address up to date, and follows it.

import { say } from "./dom.js";
import { FIRST_SCENE, addressOf, sceneFrom } from "./scene.js";

// Browsers refuse to change the address much more often than this.
const MILLISECONDS_BETWEEN_ADDRESSES = 350;

export let scene = FIRST_SCENE;
let onChange = () => {};
let isAddressOld = false;
let isLinkBroken = false;
let pause = null;

/** Take the scene from the address, and call `listener` now and after every change. */
export function watch(listener) {
  onChange = listener;
  addEventListener("hashchange", followAddress);
  // Whoever turns to the address bar, to copy the link or to reload, must find the latest scene.
  ["pointerup", "click", "keyup", "blur"].forEach((kind) => addEventListener(kind, writeAddress));
  followAddress();
}

export function change(fields) {
  say("notice", "");
  isAddressOld = true;
  show({ ...scene, ...fields });
  if (pause === null) {
    writeAddressAndPause();
  }
}

/** A change that replaces the user's work. The browser's Back button undoes it. */
export function replaceWork(fields) {
  isAddressOld = true;
  writeAddress();
  history.pushState(null, "", location.href);
  change(fields);
  writeAddress();
}

/** A change that the user did not ask for. A broken link stays in the address, to be mended. */
export function supply(fields) {
  if (isLinkBroken) {
    show({ ...scene, ...fields });
  } else {
    change(fields);
  }
}

function show(next) {
  scene = Object.freeze(next);
  onChange();
}

function followAddress() {
  isAddressOld = false;
  isLinkBroken = false;
  say("notice", "");
  let next = scene;
  try {
    next = location.hash ? sceneFrom(location.hash.slice(1)) : scene;
  } catch (error) {
    isLinkBroken = true;
    say("notice", `This link could not be opened. ${error.message}.`);
  }
  show(next);
}

function writeAddress() {
  if (!isAddressOld) {
    return;
  }
  // The browser's Back button must still find a broken link.
  const write = isLinkBroken ? "pushState" : "replaceState";
  history[write](null, "", `#${addressOf(scene)}`);
  isAddressOld = false;
  isLinkBroken = false;
}

function writeAddressAndPause() {
  pause = null;
  if (isAddressOld) {
    pause = setTimeout(writeAddressAndPause, MILLISECONDS_BETWEEN_ADDRESSES);
    writeAddress();
  }
}
