// Python runs here, on a thread of its own, so that the page never waits for it.

import createPyodideModule from "./parts/pyodide.asm.js";
import { loadPyodide } from "./parts/pyodide.js";

const ARCHIVES = ["parts/packages.zip", "fsvm.zip"];

const started = start();
started.then(
  () => postMessage({ ready: true }),
  (error) => postMessage({ failure: error.message }),
);

onmessage = async ({ data: { id, request } }) => {
  const answerTo = await started;
  try {
    const result = answerTo(request);
    const answer = result.toJs({ dict_converter: Object.fromEntries, create_pyproxies: false });
    result.destroy();
    postMessage({ id, answer });
  } catch (error) {
    console.error(error);
    const lastLine = error.message.trim().split("\n").at(-1);
    postMessage({ id, answer: { error: `Python failed with ${lastLine}` } });
  }
};

/** Load Python and fsvm, and give the function `answer` of views/__init__.py. */
async function start() {
  reportDownloads(await (await fetchOrFail("sizes.json")).json());
  const [pyodide, ...archives] = await Promise.all([
    loadPyodide({ indexURL: new URL("parts/", location).href, createPyodideModule }),
    ...ARCHIVES.map(async (name) => (await fetchOrFail(name)).arrayBuffer()),
  ]);
  postMessage({ stage: "Importing numpy and fsvm…" });
  for (const archive of archives) {
    pyodide.unpackArchive(archive, "zip", { extractDir: pyodide.runPython("import site; site.getsitepackages()[0]") });
  }
  return pyodide.pyimport("views").answer;
}

async function fetchOrFail(name) {
  const response = await fetch(name);
  if (!response.ok) {
    throw new Error(`the server has no ${name}`);
  }
  return response;
}

/** Pyodide fetches its own files and reports no progress, so this counts what `fetch` brings. */
function reportDownloads(sizes) {
  const total = Object.values(sizes).reduce((sum, size) => sum + size);
  const plainFetch = self.fetch;
  let received = 0;

  async function count(response) {
    const reader = response.body.getReader();
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      received += chunk.value.length;
      const megabytes = `${(received / 1e6).toFixed(0)} of ${(total / 1e6).toFixed(0)} MB`;
      postMessage({ stage: `Loading Python: ${megabytes}`, share: received / total });
    }
  }

  self.fetch = async (...request) => {
    const response = await plainFetch(...request);
    if (Object.keys(sizes).some((name) => response.url.endsWith(name))) {
      count(response.clone());
    }
    return response;
  };
}
