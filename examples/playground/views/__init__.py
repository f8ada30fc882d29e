"""The playground's Python. The page asks a question about its scene, and draws the answer.

These files run inside the browser, and just as well outside it.

Terms:
    scene: All that the page's address holds: the points, and every setting.
    plane: The square in which the points lie.
    held-out point: One that is scored, and that no fit or tuning ever sees.
"""

import json
import warnings
from typing import Any

import fsvm
from views import kernel, margin, sets, settings, steps
from views.scene import scene_from

# The page names one of these. Nothing else that it sends is ever run.
QUESTIONS = {
    "margin": margin.view,
    "kernel": kernel.view,
    "steps": steps.view,
    "tune": kernel.tuned_settings,
    "sliders": settings.sliders,
    "take": sets.taken,
    "hold_out": sets.with_a_quarter_held_out,
}

# fsvm's own words for these two would advise what cannot be done in a browser.
NO_SCIPY = "This kernel needs scipy, which is not here. For matern, take a nu of 0.5, 1.5 or 2.5."
STOPPED_SHORT = (
    "The solver stopped short of the optimum. Try a smaller C, or a kernel with smaller values."
)


def answer(request: str) -> dict[str, Any]:
    """The answer to a request in JSON, with any `warning`; or else just an `error`."""
    fields = json.loads(request)
    question = QUESTIONS[fields["question"]]
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            result = question(scene_from(fields["scene"]), **fields["details"])
        except ImportError:
            return {"error": NO_SCIPY}
        except (ValueError, TypeError, MemoryError, RecursionError) as error:
            return {"error": _sentence(error)}
    return result | {"warning": _sentence(caught[0].message) if caught else ""}


def _sentence(message: object) -> str:
    if isinstance(message, fsvm.ConvergenceWarning):
        return STOPPED_SHORT
    text = str(message) or type(message).__name__
    first, _, rest = text.partition(" ")
    # A message may begin with a name, such as radial_bias(1.0), whose case matters.
    if first.isalpha() and first not in fsvm.__all__:
        text = f"{first[0].upper()}{first[1:]} {rest}".strip()
    return text if text.endswith(".") else f"{text}."
