"""Redraw pictures/playground.png. It needs Chromium and npm, and builds into build/playground."""

import sys
from pathlib import Path

from fsvm import datasets

ROOT = Path(__file__).resolve().parent.parent
sys.path += [str(ROOT / "examples" / "playground"), str(ROOT / "tests" / "playground")]

from assemble import assemble  # noqa: E402
from driving import address, browsing, settle  # noqa: E402

if __name__ == "__main__":
    folder = ROOT / "build" / "playground"
    assemble(folder)
    points, labels = (part[:60] for part in datasets.circle())
    scene = address((points / 25).round(2), labels, view="steps", C=3, step=14)
    with browsing(folder) as (browser, home):
        page = browser.new_page(viewport={"width": 1400, "height": 760})
        page.goto(f"{home}#{scene}")
        settle(page)
        # Half a row of buttons would show at the foot of the picture.
        page.locator("#data .row").first.evaluate("(row) => (row.style.visibility = 'hidden')")
        top = {"x": 0, "y": 0, "width": 1400, "height": 742}
        page.screenshot(path=ROOT / "docs" / "pictures" / "playground.png", clip=top)
