// Asking the worker questions, and showing its progress while it loads.

import { byId, say } from "./dom.js";

// Fits and tuning have shorter limits of their own. This one catches whatever has none, such as
// drawing the regions of a sum of many slow kernels.
const SECONDS_TO_ANSWER = 20;
const TOO_SLOW = {
  error: `This kernel took over ${SECONDS_TO_ANSWER} seconds, so it was stopped. Try a simpler one, or fewer points.`,
};

// These questions have no answer yet. The worker takes them in order.
const waiting = [];
// These are the questions that were stopped, each with its size and its kernel. They are not tried again.
const stopped = new Set();
let worker = null;
let isReady = false;
let alarm = null;

startWorker();

/** A promise of the answer to one of the QUESTIONS in views/__init__.py. It may hold an `error`. */
export function ask(question, scene, details = {}) {
  const topic = `${question} ${scene.points.length} ${scene.kernel}`;
  if (stopped.has(topic)) {
    return Promise.resolve(TOO_SLOW);
  }
  const request = JSON.stringify({ question, scene, details });
  worker.postMessage(request);
  return new Promise((deliver) => {
    waiting.push({ topic, request, deliver });
    if (waiting.length === 1) {
      resetAlarm();
    }
  });
}

/**
 * A function that starts `work`, or if that is running already, has it run once more afterwards.
 * So however fast a drag is, questions never pile up, and the last position is always answered.
 * It gives a promise that all the runs are over.
 */
export function oneAtATime(work) {
  let isWanted = false;
  let runs = null;

  async function runWhileWanted() {
    try {
      while (isWanted) {
        isWanted = false;
        await work();
      }
    } finally {
      runs = null;
    }
  }

  return () => {
    isWanted = true;
    runs ??= runWhileWanted();
    return runs;
  };
}

function startWorker() {
  isReady = false;
  showLoading("Loading Python…");
  worker = new Worker("worker.js", { type: "module" });
  worker.onerror = () => showFailure("its scripts did not load");
  worker.onmessage = ({ data }) => {
    if (data.failure) {
      showFailure(data.failure);
    } else if (data.stage && !isReady) {
      showLoading(data.stage, data.share);
    } else if (data.ready) {
      isReady = true;
      byId("loading").hidden = true;
    } else if (data.answer) {
      waiting.shift().deliver(data.answer);
    }
    resetAlarm();
  };
}

function resetAlarm() {
  clearTimeout(alarm);
  if (isReady && waiting.length > 0) {
    alarm = setTimeout(giveUp, SECONDS_TO_ANSWER * 1000);
  }
}

function giveUp() {
  const { topic, deliver } = waiting.shift();
  stopped.add(topic);
  deliver(TOO_SLOW);
  worker.terminate();
  startWorker();
  waiting.forEach(({ request }) => worker.postMessage(request));
}

function showLoading(stage, share) {
  byId("loading").hidden = false;
  byId("progress").hidden = false;
  say("stage", stage);
  if (share === undefined) {
    byId("progress").removeAttribute("value");
  } else {
    byId("progress").value = share;
  }
}

function showFailure(cause) {
  worker.terminate();
  byId("progress").hidden = true;
  say("stage", `Python could not start: ${cause}. Reload to try again.`);
}
