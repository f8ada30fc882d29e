"""How far the playground's boundary lags behind a drag, in Chromium, with 100 training points.

A point is dragged round a circle. Each move's lag runs from the browser's time for that event to
the first frame that has the boundary for that place, or for a later one. So it includes any wait
for an answer that was under way. It needs Chromium and npm, and builds into build/playground.
"""

import ast
import json
import sys
from pathlib import Path
from time import perf_counter

import numpy as np

from fsvm import datasets

ROOT = Path(__file__).resolve().parent.parent
sys.path += [str(ROOT / "examples" / "playground"), str(ROOT / "tests" / "playground")]

import views  # noqa: E402
from assemble import assemble  # noqa: E402
from driving import SETTINGS, address, browsing, follow, pixel_of, settle  # noqa: E402

TARGET_MILLISECONDS = 150
COUNT = 100
MOVES = 120
SCENES = {
    "Kernel, radial_bias": ("circle", {"view": "kernel"}),
    "Kernel, noisy, C=100": ("noisy", {"view": "kernel", "C": 100}),
    "Kernel, a sum": ("noisy", {"view": "kernel", "kernel": "polynomial(2) + laplacian(1.0)"}),
    "Margin": ("noisy", {"view": "margin", "compare": "true"}),
    "Steps, at the end": ("circle", {"view": "steps", "step": 10**6}),
}

# The program on the page lists the points that the boundary is for, and the dragged one is first.
RECORDER = """() => {
    window.moves = [];
    window.frames_ = [];
    document.getElementById("plane").addEventListener("pointermove", (event) => {
        if (event.buttons) moves.push([event.timeStamp, event.clientX, event.clientY]);
    });
    const program = document.getElementById("program");
    new MutationObserver(() => {
        const first = program.textContent.match(/points = \\[(\\[.*?\\])/)[1];
        // A task that is queued from an animation frame runs once that frame is drawn.
        requestAnimationFrame(() => setTimeout(() => frames_.push([performance.now(), first])));
    }).observe(program, { childList: true });
}"""


def path() -> np.ndarray:
    """Most of a circle, so that no place comes twice."""
    angles = np.linspace(0, 5.5, MOVES + 1)
    return 2 + 1.4 * np.column_stack([np.cos(angles), np.sin(angles)])


def lags(page, fragment: str) -> np.ndarray:
    """The milliseconds by which the boundary followed each move."""
    follow(page, fragment)
    pixels = [pixel_of(page, *place) for place in path()]
    page.evaluate("moves.length = frames_.length = 0")
    page.mouse.move(*pixels[0])
    page.mouse.down()
    for pixel in pixels[1:]:
        page.mouse.move(*pixel)
    page.mouse.up()
    settle(page)
    page.wait_for_timeout(200)

    def move_at(pixel) -> int:
        return int(np.linalg.norm(np.subtract(pixels, pixel), axis=1).argmin())

    frames = [
        (time, move_at(pixel_of(page, *ast.literal_eval(first))))
        for time, first in page.evaluate("frames_")
    ]
    moves = [(time, move_at(pixel)) for time, *pixel in page.evaluate("moves")]
    return np.array(
        [min(at for at, shown in frames if shown >= move) - time for time, move in moves]
    )


def native_milliseconds(points: np.ndarray, labels: np.ndarray, settings: dict) -> float:
    """The median time for the same answers, in this Python."""
    times = []
    for place in path()[::6]:
        rows = zip([place.tolist(), *points[1:].tolist()], labels.tolist(), strict=True)
        marked = [{"x": x, "y": y, "label": label, "heldOut": False} for (x, y), label in rows]
        scene = SETTINGS | settings | {"points": marked}
        request = json.dumps({"question": scene["view"], "scene": scene, "details": {}})
        start = perf_counter()
        views.answer(request)
        times.append(perf_counter() - start)
    return 1000 * float(np.median(times))


def main() -> None:
    folder = ROOT / "build" / "playground"
    assemble(folder)
    with browsing(folder) as (browser, home):
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        start = perf_counter()
        page.goto(home)
        settle(page)
        print(f"The first picture came after {perf_counter() - start:.1f} s.\n")
        page.evaluate(RECORDER)
        print("| view | median lag, ms | 95th percentile | worst | ÷ the answer in plain Python |")
        print("|---|---|---|---|---|")
        slowest = 0.0
        for name, (data, settings) in SCENES.items():
            points, labels = (part[:COUNT] for part in getattr(datasets, data)())
            points = np.vstack([path()[0], points[1:] / 25]).round(2)
            each = lags(page, address(points, labels, **settings))
            median, high, worst = np.percentile(each, [50, 95, 100])
            ratio = median / native_milliseconds(points, labels, settings)
            print(f"| {name} | {median:.0f} | {high:.0f} | {worst:.0f} | {ratio:.1f} |")
            slowest = max(slowest, high)
    print(f"\nThe highest 95th percentile is {slowest / TARGET_MILLISECONDS:.2f} of the target.")


if __name__ == "__main__":
    main()
