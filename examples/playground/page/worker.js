// Python runs here, on a thread of its own, so that the page never waits for it.

import createPyodideModule from "./parts/pyodide.asm.js";
import { loadPyodide } from "./parts/pyodide.js";

const ARCHIVES = ["parts/packages.zip", "fsvm.zip"];
const plainFetch = self.fetch;

const started = start();
started.then(() => postMessage({ ready: true }), reportFailure);

onmessage = async ({ data: request }) => {
  const answerTo = await started;
  try {
    const result = answerTo(request);
    const answer = result.toJs({ dict_converter: Object.fromEntries, create_pyproxies: false });
    result.destroy();
    postMessage({ answer });
  } catch (error) {
    console.error(error);
    const lastLine = error.message.trim().split("\n").at(-1);
    postMessage({ answer: { error: `Python failed with ${lastLine}` } });
  }
};

/** Load Python and fsvm, and give the function `answer` of views/__init__.py. */
async function start() {
  reportDownloads(await (await fetchOrFail("sizes.json")).json());
  const [pyodide, ...archives] = await Promise.all([
    loadPyodide({ indexURL: new URL("parts/", location).href, createPyodideModule }),
    ...ARCHIVES.map(async (name) => (await fetch(name)).arrayBuffer()),
  ]);
  postMessage({ stage: "Importing numpy and fsvm…" });
  const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
  archives.forEach((archive) => pyodide.unpackArchive(archive, "zip", { extractDir }));
  return pyodide.pyimport("views").answer;
}

/** Pyodide fetches its own files, and reports neither progress nor a failure. So this watches `fetch`. */
function reportDownloads(sizes) {
  const total = Object.values(sizes).reduce((sum, size) => sum + size);
  let received = 0;

  async function count(response) {
    const reader = response.body.getReader();
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      received += chunk.value.length;
      const megabytes = `${(received / 1e6).toFixed(0)} of ${(total / 1e6).toFixed(0)} MB`;
      const stage = received < total ? `Loading Python: ${megabytes}` : "Starting Python…";
      postMessage({ stage, share: received < total ? received / total : undefined });
    }
  }

  self.fetch = (...request) => {
    const fetched = fetchOrFail(...request);
    const isLarge = Object.keys(sizes).some((name) => String(request[0]).endsWith(name));
    fetched.then((response) => isLarge && count(response.clone())).catch(reportFailure);
    return fetched;
  };
}

async function fetchOrFail(address, options) {
  const response = await plainFetch(address, options);
  if (!response.ok) {
    throw new Error(`the server has no ${address}`);
  }
  return response;
}

function reportFailure(error) {
  postMessage({ failure: error.message });
}
