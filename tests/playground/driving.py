"""Driving the playground in Chromium, for its tests, its benchmark and its picture."""

import shutil
from contextlib import contextmanager
from threading import Thread
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from serve import LOOPBACK, server_for
from views.scene import SIDE

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
SETTINGS = {
    "kernel": "radial_bias(1.0)",
    "C": 1,
    "w1": 1,
    "w2": 0.3,
    "b": -2.5,
    "compare": "false",
    "rule": "gain",
    "step": 0,
    "view": "kernel",
}
# Loading Python takes a few seconds, but far longer on a busy machine.
MILLISECONDS_TO_WAIT = 120_000


@contextmanager
def browsing(folder):
    """A browser that can reach no other host, and the address at which the folder is served."""
    from playwright.sync_api import sync_playwright

    no_other_hosts = f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}"
    with server_for(folder, 0) as server, sync_playwright() as playwright:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[no_other_hosts])
            yield browser, f"http://{LOOPBACK}:{server.server_port}/"
        finally:
            server.shutdown()


def address(points, labels, held_out=(), **settings):
    """The part of a link that follows the #."""
    spelt = ""
    for place, ((x, y), label) in enumerate(zip(points, labels, strict=True)):
        letter = "p" if label > 0 else "n"
        spelt += f"{letter.upper() if place in held_out else letter}{x:g}_{y:g}"
    return urlencode({"points": spelt} | SETTINGS | settings, safe="()*", quote_via=quote)


def fields_of(link):
    return dict(parse_qsl(urlsplit(link).fragment, keep_blank_values=True))


def settle(page):
    """Wait until the page shows Python's answer for the scene as it now is."""
    page.wait_for_selector("#plane[aria-busy=false]", timeout=MILLISECONDS_TO_WAIT)


def follow(page, fragment):
    """Go to a link within the page, which keeps Python loaded."""
    script = """(fragment) => new Promise((done) => {
        history.replaceState(null, "", "#");
        addEventListener("hashchange", done, { once: true });
        location.hash = fragment;
    })"""
    page.evaluate(script, fragment)
    settle(page)


def pixel_of(page, x, y):
    """Where a place in the plane is in the window."""
    page.locator("#plane").scroll_into_view_if_needed()
    box = page.locator("#plane").bounding_box()
    return box["x"] + box["width"] * x / SIDE, box["y"] + box["height"] * (1 - y / SIDE)
