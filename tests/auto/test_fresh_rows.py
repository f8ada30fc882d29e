"""`automatic` keeps its promises on rows that it has not seen, however few it had."""

import pickle
import warnings
from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

import fsvm as f
from fsvm.auto import batch_tuned, batches, shuffling
from fsvm.auto.wild_targets import are_wild
from fsvm.points.forms import as_points
from fsvm.solver import limits
from fsvm.svm.task import Task

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def normal(count, width, seed=0):
    return np.random.default_rng(seed).normal(size=(count, width))


def test_a_short_wide_table_is_not_overfitted():
    labels = np.arange(870) % 2
    xs = normal(870, 70, seed=4) - 0.4 * labels[:, None]
    ours = f.automatic(f.svc)(xs[:70], labels[:70]).predict(xs[70:])
    theirs = SVC().fit(xs[:70], labels[:70]).predict(xs[70:])
    assert f.accuracy(labels[70:], ours) > f.accuracy(labels[70:], theirs) - 0.04


def test_the_unit_of_the_class_weights_does_not_matter():
    xs = normal(60, 2)
    labels = np.where(xs[:, 0] * xs[:, 1] > 0, "same", "other")

    def decisions(unit):
        weights = {"same": unit, "other": 2 * unit}
        return f.automatic(partial(f.svc, class_weight=weights))(xs, labels).decision(xs)

    assert decisions(0.001) == pytest.approx(decisions(1), abs=0.02)


@pytest.mark.parametrize(("count", "nu"), [(12, 0.1), (40, 0.1), (70, 0.02)])
def test_one_class_raises_about_its_share_of_false_alarms(count, nu):
    fresh = normal(500, 14, seed=99)
    learn = f.automatic(partial(f.one_class, nu=nu))
    models = [learn(normal(count, 14, seed)) for seed in range(4)]
    assert nu / 4 < np.mean([model.predict(fresh) == -1 for model in models]) < 2.5 * nu
    assert all((model.predict(fresh + 6) == -1).all() for model in models)


def claims():
    """Three fires cost a hundred times the usual, and one small claim has a typing error."""
    random = np.random.default_rng(2)
    frame = pd.DataFrame({"age": random.normal(size=420), "cause": ["leak", "theft"] * 210})
    frame["rooms"] = random.integers(1, 4, 420)
    costs = 40 + 4 * frame.age.to_numpy() + random.normal(size=420)
    frame.loc[[5, 90, 300], ["cause", "rooms"]] = "fire", 60
    costs[[5, 90, 300]] += 4000
    costs[17] = 9e5
    return frame, costs


@pytest.mark.parametrize("telling", ["cause", "rooms"])
def test_rare_targets_that_a_column_explains_are_learnt_and_an_error_is_clipped(telling):
    frame, costs = claims()
    frame = frame[["age", telling]]
    with pytest.warns(UserWarning, match=r"targets \[900000.0\] are far") as caught:
        model = f.automatic(f.svr, sample=120)(frame, costs)
    assert len(caught) == 1
    assert model.predict(frame.loc[[5, 6]].assign(age=0.5)) == pytest.approx([4042, 42], rel=0.1)


def test_which_targets_are_wild():
    frame, costs = claims()

    def wild_rows(points):
        return np.flatnonzero(are_wild(costs, as_points(points))).tolist()

    for unrelated in frame[["age"]], [Counter(word) for word in frame.cause]:
        assert wild_rows(unrelated) == [5, 17, 90, 300]
    assert wild_rows(-frame.rooms.to_numpy() * np.linspace(1, 2, 420)) == [17]
    costs[17], costs[90] = 40, 9e5
    assert wild_rows(frame) == [90]


@pytest.mark.parametrize("wrap", [f.calibrated, lambda each: f.standardized(f.calibrated(each))])
def test_each_fold_of_a_calibration_is_tuned_without_its_rows(wrap, monkeypatch):
    sizes = []
    tune = batch_tuned._tuned_on_batches
    monkeypatch.setattr(
        batch_tuned,
        "_tuned_on_batches",
        lambda tuner, data: sizes.append(len(data)) or tune(tuner, data),
    )
    frame = pd.DataFrame({"x": normal(2000, 1)[:, 0], "kind": list("abcd") * 500})
    labels = frame.x.rank() > 1000
    frame.loc[3, "x"] = np.nan
    f.automatic(lambda kernel: wrap(f.svc(kernel)), sample=10)(frame, labels)
    assert sorted(sizes) == [1600] * 5 + [2000]


XS = normal(60, 2)
NESTINGS = {
    "a rare class": (f.svc, XS[:, 0] > 0.7),
    "calibrated": (lambda kernel: f.calibrated(f.svc(kernel), folds=3), XS[:, 0] > 0.7),
    "ranges": (lambda k: f.log_targets(f.conformal(f.svr(k), folds=2)), np.exp(XS[:, 0])),
    "one_class": (f.one_class, None),
}


@pytest.mark.parametrize(("task", "targets"), NESTINGS.values(), ids=NESTINGS)
def test_the_time_limit_bounds_the_whole_call(task, targets, monkeypatch):
    """On this clock, each round of tuning takes a minute, and each fit takes all that it may."""
    now = [0.0]
    monkeypatch.setattr(limits, "monotonic", lambda: now[0])

    def taking(seconds, function):
        def timed(*arguments):
            result = function(*arguments)
            now[0] += seconds(*arguments)
            return result

        return timed

    monkeypatch.setattr(batches, "_slopes", taking(lambda *_: 60, batches._slopes))
    monkeypatch.setattr(Task, "train", taking(lambda task, *_: task.time_limit, Task.train))
    with warnings.catch_warnings(action="ignore"):
        f.automatic(task, time_limit=2000)(XS, targets)
    assert 1000 < now[0] < 2000.1


def test_the_columns_that_count_are_found_among_thousands_in_a_few_thousand_rows():
    slopes = {3: 1.0, 1234: 4.0, 1235: 2.0}
    row_counts = []

    def decide(table):
        row_counts.append(table.shape[0])
        return sum(slope * table.columns[key] for key, slope in slopes.items())

    effects = shuffling.column_effects(decide, normal(50, 2000), list(range(2000)))
    assert sorted(effects, key=effects.get, reverse=True)[:3] == [1234, 1235, 3]
    assert np.count_nonzero(list(effects.values())) == 3
    assert max(row_counts) < 1300 and sum(row_counts) < 5000


def test_a_text_that_tells_nothing_is_not_stored():
    random = np.random.default_rng(0)
    streets = ["Mill", "Church", "Station", "Park", "Castle"]
    moods = random.choice(["broken", "lovely"], 90)
    frame = pd.DataFrame(
        {
            "x": random.normal(size=90),
            "address": [f"house{n} {random.choice(streets)} Lane" for n in range(90)],
            "remark": [f"parcel {n} came {mood}" for n, mood in enumerate(moods)],
        }
    )
    values = frame.x + 2 * (moods == "lovely") + random.normal(0, 0.3, 90)
    model = f.automatic(f.svr)(frame[:60], values[:60])
    assert b"lovely" in pickle.dumps(model) and b"Lane" not in pickle.dumps(model)
    assert f.r_squared(values[60:], model.predict(frame[60:])) > 0.85
    assert list(model.parameters) == [*model.kernel.parameters, "C", "epsilon"]


def test_each_column_prints_on_one_line_as_plain_text():
    frame = pd.DataFrame(normal(30, 3), columns=["a\tb\r\nc", "\x1b]0;title\x07", "größe"])
    lines = str(f.automatic(f.svr)(frame, frame.größe)).splitlines()
    assert len(lines) == 5 and all(map(str.isprintable, lines)) and lines[2].startswith("größe ")
