"""Which of a table's texts to leave out, by `automatic`'s test, so that no model stores them."""

import numpy as np

import fsvm
from fsvm._base.arrays import Array
from fsvm.auto.batches import in_balanced_order, least_squares_targets
from fsvm.auto.idle_texts import ROWS, idle_texts
from fsvm.auto.least_squares import ridge_fit, unexplained_share
from fsvm.cli.table_kernel import AMOUNTS, kernel_for_columns, keys_of
from fsvm.points.table import Key
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner
from fsvm.svm.model import Model
from fsvm.tables.kinds import Kind
from fsvm.tables.written import with_amounts_read
from fsvm.tuning.objective import staged


def idle_text_keys(data: Data, kinds: dict[Key, Kind], *, regresses: bool) -> list[Key]:
    """The columns of text that add nothing to what the other columns tell of the targets."""
    texts = keys_of(kinds, Kind.TEXT)
    has_only_texts = keys_of(kinds, Kind.TEXT, Kind.IDS, Kind.EMPTY) == list(kinds)
    if len(np.unique(data.targets)) < 2:
        return []
    # The test needs a positive definite kernel, so it takes the default one, whatever -t says.
    amount_count = max(len(keys_of(kinds, *AMOUNTS)), 1)
    on_amounts = fsvm.gaussian(1 / amount_count)
    learner: Learner[Model] = fsvm.svr(kernel_for_columns(on_amounts, kinds))
    learner = fsvm.imputed(fsvm.standardized(learner))
    if Kind.WRITTEN_AMOUNTS in kinds.values():
        learner = with_amounts_read(learner)
    codes = np.zeros(len(data), int) if regresses else data.classes()[1]
    rows = np.sort(in_balanced_order(codes, np.random.default_rng(0))[:ROWS])
    points = staged(learner, data)[rows].points
    targets = least_squares_targets(data, regresses=regresses)[rows]

    def matrix_without(left_out: list[Key]) -> Array:
        if has_only_texts and left_out == texts:
            return np.zeros((len(rows), len(rows)))
        rest = kinds | dict.fromkeys(left_out, Kind.IDS)
        return fsvm.gram(kernel_for_columns(on_amounts, rest).fitted(points), points)

    def unexplained_without(left_out: list[Key]) -> float:
        K = matrix_without(left_out)
        weight, noise = ridge_fit(K, targets)
        return unexplained_share(K, targets, noise / weight)

    idle = idle_texts(texts, unexplained_without, targets.size)
    # A model must read something.
    return idle[:-1] if has_only_texts and idle == texts else idle
