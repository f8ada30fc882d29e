"""What a combinator does, as one record of pure functions."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from fsvm._base import checks
from fsvm._base.arrays import Array
from fsvm._base.schema import BUILDERS, Reduction, import_every_kind, pickled, saved_as
from fsvm.kernels.evaluation.reading import Reading
from fsvm.layers.layer import Layer, ReadingOf
from fsvm.layers.splitting import reusable_folds
from fsvm.points.forms import Points
from fsvm.svm.data import Data, as_data
from fsvm.svm.learner import Learner, LearnerLike, as_learner
from fsvm.svm.model import Model
from fsvm.svm.plans import Plan

# Each step keeps a state of its own type, which only its own functions read.
State: TypeAlias = Any

# A step that learns from held-out rows has these options too. LIBSVM calibrates on five folds.
HELD_OUT_OPTIONS = {"folds": 5, "seed": 0}


class OutputMap(NamedTuple):
    """The map from an inner model's decision d to its layer's: slope·d + offset."""

    slope: float = 1.0
    offset: float = 0.0


class Internal(NamedTuple):
    """What only fsvm's own steps have to say.

    Attributes:
        saved_as: The name under which files know the step. A user's step has none.
        fits: `(state, inner model) -> bool`, which refuses a damaged file.
        reading: From how the inner learner reads points, to how these points are read. The step's
            `before` is given the result, as `read`, so that it leaves other columns alone.
        text: `(state, inner model) -> str`, if its models print in a way of their own.
        call: `(inner learner) -> str`, if its learners do.
        learner: `(state, inner model) -> learner`, if the state says how to fit such a model again.
        read_data: Checks the caller's arguments, when the step is outermost.
        resumable: Whether a search may begin one candidate's fit from another's model.
        chooses_kernel: Whether the kernel inside only stands in for one that the data will decide.
        plan: The step's `train` as a plan, if its fits can pivot together with others.
    """

    saved_as: str | None = None
    fits: Callable[[State, Model], bool] = lambda state, model: state is None
    reading: Callable[[ReadingOf, Points], Reading] | None = None
    text: Callable[[State, Model], str] | None = None
    call: Callable[[Learner[Model]], str] | None = None
    learner: Callable[[State, Model], LearnerLike] | None = None
    read_data: Callable[..., Data] = as_data
    resumable: bool = True
    chooses_kernel: bool = False
    plan: Callable[[Layer, Data, Model | None], Plan[Model]] | None = None


USERS_OWN = Internal()

# These are fsvm's own steps, by the names under which they are saved.
BUILT_IN_STEPS: dict[str, "Step"] = {}


@dataclass(frozen=True, repr=False)
class Step:
    """A combinator. `step(learner, **options)` is the learner with this step around it.

    A step learns a state, either `before` or `after` the learner inside it trains. With that state
    it changes what goes in, or what comes out. Give only the functions that yours needs: most need
    two. Its learners can be searched, tuned and stopped, and its models saved, like fsvm's own.

    Attributes:
        name: How it prints, and what `load` asks for in `functions=`.
        before: `(data, **options) -> state`, from the rows' `targets`, `weights` and `points`.
        after: `(model, held_out, **options) -> state`. `held_out(predict)` gives the rows that were
            held out, and their predictions by models that did not see them. It takes `decision` or
            `probability` too. Such a step has the options `folds=5` and `seed=0`.
        points: `(state, points) -> points`, on the way in. For data frames, use `preprocessor`.
        targets: `(state, targets) -> targets`, with which a regression is trained.
        values: `(state, values) -> values`, on the way out. It must keep their order. It changes a
            regression's predictions and ranges, and a classifier's decisions and so its labels.
            With two classes, a decision is positive for the second. With more, each has a column.
        outputs: What it adds or replaces, by name, as `(state, inner model, points) -> array`.
            `model.output(name, xs)` asks for one.
        options: The options that `before` or `after` takes, each with its default.
        kind: "classifier" or "regression", if it suits only that kind of learner.
        affine: `(state, part) -> (slope, offset)`, if `values` is so simple, which `explain` needs
            to know. `part` numbers the machines of many classes, and is otherwise 0.
        invert: The way back from `points`, which gives support vectors in the caller's units.
        keeps_points: Whether it never looks at the points, so that folds can share a kernel matrix.
        train: `(layer, data, start) -> model`, for a step that neither `before` nor `after` suits.
        internal: What only fsvm's own steps have to say.

    Examples:
        >>> import numpy as np
        >>> from fsvm import dot, predict, svr
        >>> roots = Step("roots", targets=lambda _, y: np.sqrt(y), values=lambda _, y: y * abs(y))
        >>> model = roots(svr(dot, C=100, epsilon=0))([[1], [2], [3]], [1, 4, 9])
        >>> predict(model, [[5]]).round(1).tolist()
        [25.0]
    """

    name: str
    _: KW_ONLY
    before: Callable[..., State] | None = None
    after: Callable[..., State] | None = None
    points: Callable[[State, Points], Points] | None = None
    targets: Callable[[State, Array], Array] | None = None
    values: Callable[[State, Array], Array] | None = None
    outputs: Mapping[str, Callable[..., Array]] = field(default_factory=dict, hash=False)
    options: Mapping[str, object] = field(default_factory=dict, hash=False)
    kind: Literal["classifier", "regression"] | None = None
    affine: Callable[[State, int], tuple[float, float]] | None = None
    invert: Callable[[State, Points], Points] | None = None
    keeps_points: bool = False
    train: Callable[[Layer, Data, Model | None], Model] | None = None
    internal: Internal = USERS_OWN

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise TypeError(f"a step's name must be a string, not a {type(self.name).__name__}")
        for role in "before", "after", "points", "targets", "values", "affine", "invert", "train":
            given = vars(self)[role]
            if given is not None and not callable(given):
                raise TypeError(f"{role} must be a function, not a {type(given).__name__}")
        if self.kind not in (None, "classifier", "regression"):
            raise ValueError(f'kind must be "classifier" or "regression", not {self.kind!r}')
        if self.after and (self.before or self.points or self.targets):
            raise ValueError(
                f"{self} learns its state after training, so it cannot change what goes in; "
                "write two steps, and put one around the other"
            )
        if self.keeps_points and self.points:
            raise ValueError(f"{self} changes the points, so it cannot have keeps_points=True")
        if self.internal.saved_as:
            BUILT_IN_STEPS.setdefault(self.internal.saved_as, self)

    @property
    def is_built_in(self) -> bool:
        return self.internal.saved_as is not None

    @property
    def changes_decisions(self) -> bool:
        return self.values is not None or "decision" in self.outputs

    @property
    def defaults(self) -> Mapping[str, object]:
        """Every option that it takes, with its default."""
        return {**HELD_OUT_OPTIONS, **self.options} if self.after else self.options

    def __call__(self, learner: LearnerLike, **options: Any) -> Layer:
        """The learner with this step around it."""
        if unknown := options.keys() - self.defaults.keys():
            raise TypeError(f"{self} takes {list(self.defaults)}, and not {min(unknown)!r}")
        options = {**self.defaults, **options}
        if self.after:
            options["folds"] = reusable_folds(options["folds"])
            options["seed"] = checks.whole("seed", options["seed"], 0)
        return Layer(self, as_learner(learner), options)

    def __reduce__(self) -> Reduction:
        """One of fsvm's own steps pickles as its name, and a user's as its functions."""
        if self.internal.saved_as:
            return pickled("built_in_step", name=self.internal.saved_as)
        fields = {name: value for name, value in vars(self).items() if name != "internal"}
        return pickled("own_step", **fields)

    def __repr__(self) -> str:
        return self.name


BUILDERS["own_step"] = Step


@saved_as("built_in_step", name=str)
def built_in_step(name: str) -> Step:
    """The step of fsvm's own that is saved under this name."""
    if name not in BUILT_IN_STEPS:
        import_every_kind()
    return BUILT_IN_STEPS[name]
