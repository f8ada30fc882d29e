"""What a score asks to be given: predictions, decisions, probabilities, or the model itself.

A *metric* is a function `(truth, outputs)`. The name of its second parameter tells which outputs it
takes, as in `roc_auc(truth, decisions)`. A *scorer* is scikit-learn's other kind of score, a
function `(estimator, X, y)` that asks the model for itself.
"""

import inspect
from collections.abc import Callable, Mapping
from enum import Enum, auto
from functools import partial
from typing import TypeAlias

import toolz

from fsvm.selection.metrics import mean_squared_error

Score: TypeAlias = Callable[..., float]


class ScoreInput(Enum):
    """What a score compares with the truth."""

    PREDICTIONS = auto()
    DECISIONS = auto()
    PROBABILITIES = auto()
    # This is scikit-learn's `y_score`, which may be either of the last two.
    RANKING = auto()
    # A scorer takes the model and the points.
    MODEL = auto()


INPUT_BY_PARAMETER = {
    "decisions": ScoreInput.DECISIONS,
    "pred_decision": ScoreInput.DECISIONS,
    "y_score": ScoreInput.RANKING,
    "probabilities": ScoreInput.PROBABILITIES,
    "y_proba": ScoreInput.PROBABILITIES,
    "y_prob": ScoreInput.PROBABILITIES,
}
# These take probabilities, but some versions of scikit-learn call their second parameter y_pred.
TAKE_PROBABILITIES = ("log_loss", "d2_log_loss_score")


def parameters_of(score: Score) -> Mapping[str, inspect.Parameter]:
    """The score's parameters. A keyword that a partial fixes appears as a default."""
    try:
        return inspect.signature(score).parameters
    except (TypeError, ValueError):
        # Some built-in functions have no signature.
        return {}


def origin_of(score: Score) -> tuple[str, str]:
    """The module and the name of the function behind a score, looking through a partial.

    A score's conventions, such as which outputs it takes, are recognised by these.
    """
    function = score.func if isinstance(score, partial | toolz.curry) else score
    return str(getattr(function, "__module__", "")), str(getattr(function, "__name__", ""))


def wanted_by(score: Score | None) -> ScoreInput:
    """What the score should be given. None stands for the default score."""
    if score is None:
        return ScoreInput.PREDICTIONS
    if not callable(score):
        raise TypeError(
            "score= takes a function, such as roc_auc or scikit-learn's get_scorer(name), "
            f"not {score!r:.40}"
        )
    if score is mean_squared_error:
        raise ValueError("for score=, more must be better: use r_squared, or negate the error")
    _, name = origin_of(score)
    if name in TAKE_PROBABILITIES:
        return ScoreInput.PROBABILITIES
    if _is_a_scorer(score):
        return ScoreInput.MODEL
    names = list(parameters_of(score))
    second = names[1] if len(names) > 1 else ""
    return INPUT_BY_PARAMETER.get(second, ScoreInput.PREDICTIONS)


def _is_a_scorer(score: Score) -> bool:
    """Whether it takes an estimator first, or needs the three arguments `(estimator, X, y)`."""
    parameters = parameters_of(score)
    required = [
        parameter
        for parameter in parameters.values()
        if parameter.default is parameter.empty
        and parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
    ]
    return len(required) == 3 or list(parameters)[:1] == ["estimator"]
