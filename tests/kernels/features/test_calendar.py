"""`with_calendar`, against the calendar of the standard library."""

import pickle
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import fsvm as f

START = datetime(2023, 1, 1)
CALENDAR = f.with_calendar("when")
KERNEL = f.radial_bias(1.0).on(CALENDAR)


def fields(when, feature=CALENDAR):
    return feature({"when": when})


def records(times):
    return [{"when": when} for when in times]


def test_the_fields_are_elapsed_years_and_points_on_circles():
    # The first of January 1970 was a Thursday, and so is this day.
    found = CALENDAR({"when": datetime(2024, 2, 1, 6), "other": "kept"})
    days = (date(2024, 2, 1) - date(1970, 1, 1)).days + 0.25
    expected = {"other": "kept", "elapsed(when)": days / 365.2425}
    for cycle, turn in {"day": 1 / 4, "week": 1 / 28, "year": days / 365.2425}.items():
        expected[f"{cycle}_cos(when)"] = np.cos(2 * np.pi * turn)
        expected[f"{cycle}_sin(when)"] = np.sin(2 * np.pi * turn)
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-02-01 18:30",
        "2024-02-01T18:30:00Z",
        "2024/2/1 6:30 PM",
        "2024-02-01 18:30:00.000000000+0000",
        np.datetime64("2024-02-01T18:30", "ns"),
        pd.Timestamp("2024-02-01 18:30"),
        datetime(2024, 2, 1, 18, 30, tzinfo=UTC),
    ],
)
def test_every_spelling_of_a_moment_is_the_same(spelling):
    assert fields(spelling) == fields(datetime(2024, 2, 1, 18, 30))


def test_cycles_follow_the_local_clock_and_elapsed_time_does_not():
    in_tokyo = fields(datetime(2024, 2, 1, 9, tzinfo=ZoneInfo("Asia/Tokyo")))
    assert in_tokyo["day_sin(when)"] == fields("2024-02-01 09:00")["day_sin(when)"]
    assert in_tokyo["elapsed(when)"] == fields("2024-02-01 00:00")["elapsed(when)"]


def test_the_order_of_day_and_month_is_never_guessed():
    with pytest.raises(ValueError, match=r"column 'when', in row 0, .* give day_first="):
        fields("01/02/2024")
    assert fields("01/02/2024", f.with_calendar("when", day_first=True)) == fields("2024-02-01")
    assert fields("01/02/2024", f.with_calendar("when", day_first=False)) == fields("2024-01-02")


@pytest.mark.parametrize("cell", ["2024-02-30", "soon", 20240201])
def test_a_cell_that_is_no_time_is_named(cell):
    with pytest.raises(ValueError, match="column 'when', in row 1"):
        f.svc(KERNEL)(records(["2024-02-01", cell]), [0, 1])


@pytest.mark.parametrize("missing", [None, "", np.nan, pd.NaT])
def test_a_missing_time_is_zero_in_every_field(missing):
    assert set(fields(missing).values()) == {0}


@pytest.mark.parametrize(
    ("times", "cycles"),
    [
        ([START + timedelta(minutes=9 * n) for n in range(40)], ()),
        ([START + timedelta(hours=n) for n in range(40)], ("day",)),
        ([START + timedelta(days=n) for n in range(40)], ("week",)),
        ([START + timedelta(weeks=2 * n) for n in range(40)], ("year",)),
        ([START + timedelta(hours=250 * n) for n in range(40)], ("day", "week", "year")),
        ([time(9, n) for n in range(40)], ("day",)),
        ([timedelta(hours=250 * n) for n in range(40)], ()),
    ],
)
def test_training_keeps_the_cycles_that_the_data_spans(times, cycles):
    feature = f.svr(KERNEL)(records(times), np.arange(40)).kernel.feature
    assert feature.cycles == cycles
    elapsed = np.array([fields(when, feature)["elapsed(when)"] for when in times])
    assert (elapsed.mean(), elapsed.std()) == pytest.approx((0, 1), abs=0.01)


DAYS = np.random.default_rng(0).permutation(200)
ROWS = records(START + timedelta(int(day)) for day in DAYS)
LEARNERS = {
    "two classes": (f.svc(KERNEL, C=10), DAYS % 7 < 2),
    "many classes": (f.svc(KERNEL, C=10), DAYS % 7),
    "one against all": (f.one_vs_all(f.svc(KERNEL, C=10)), DAYS % 7 // 3),
    "calibrated": (f.imputed(f.standardized(f.calibrated(f.svc(KERNEL, C=10)))), DAYS % 7 < 2),
    "low rank": (f.low_rank(f.svc(KERNEL, C=10), rank=40), DAYS % 7 < 2),
    "tuned": (f.tuned(f.svc(KERNEL), rounds=2), DAYS % 7 < 2),
}


@pytest.mark.parametrize("name", LEARNERS)
def test_every_learner_settles_it_on_the_training_rows(name, tmp_path):
    learn, labels = LEARNERS[name]
    model = learn(ROWS[:150], labels[:150])
    assert model.kernel.feature.origin == pytest.approx(19358 + DAYS[:150].mean(), abs=0.1)
    assert f.accuracy(labels[150:], model.predict(ROWS[150:])) == 1
    f.save(model, tmp_path / "model")
    for copy in f.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        np.testing.assert_allclose(copy.decision(ROWS[-1:]), model.decision(ROWS)[-1:])


def test_each_fold_settles_it_afresh():
    folds = [(np.flatnonzero(DAYS < 60), np.flatnonzero(DAYS >= 190))]
    ((train, test),) = folds
    rows = np.array(ROWS)
    by_hand = f.r_squared(DAYS[test], f.svr(KERNEL)(rows[train], DAYS[train]).predict(rows[test]))
    assert f.cross_validate(f.svr(KERNEL), ROWS, DAYS, folds=folds)[0] == pytest.approx(by_hand)


def test_it_is_a_kernel_and_prints_as_it_is_made():
    assert f.check_kernel(KERNEL, ROWS)
    kernel = f.svr(KERNEL)(ROWS, DAYS).kernel
    assert eval(repr(kernel), vars(f)) == kernel
    assert list(kernel.parameters) == ["sigma"]


def test_an_array_of_dates_is_a_column():
    dates = np.datetime64("2023-01-01", "ns") + DAYS.astype("timedelta64[D]")
    np.testing.assert_allclose(
        f.gram(f.dot.on(f.with_calendar(0)), dates), f.gram(f.dot.on(CALENDAR), ROWS)
    )


def test_a_numeric_kernel_points_to_it():
    for points in ROWS, pd.DataFrame(ROWS), records(["2024-01-01"] * 200):
        with pytest.raises(ValueError, match="with_calendar"):
            f.svr(f.dot)(points, DAYS)
