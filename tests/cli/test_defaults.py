"""With no flags, a table is standardised, and a file in LIBSVM's format is not."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import fsvm as f
from fsvm.io import write_libsvm

RANDOM = np.random.default_rng(5)
CARS = pd.DataFrame({"metres": RANDOM.uniform(0, 2e8, 80), "wear": RANDOM.normal(0, 1e-3, 80)})
WORN = np.where(CARS.wear > 0, 1, 0)
VALUES = 40000 - 5e6 * CARS.wear


@pytest.fixture(autouse=True)
def _tables(run):
    CARS.assign(worn=WORN).to_csv("worn.csv", index=False)
    CARS.assign(value=VALUES).to_csv("values.csv", index=False)


def decisions():
    return f.decision(f.load("model"), CARS)


def test_a_table_is_standardised(run):
    run("train -e 1e-8 worn.csv model")
    expected = make_pipeline(StandardScaler(), SVC(gamma=0.5, tol=1e-8)).fit(CARS, WORN)
    np.testing.assert_allclose(decisions(), expected.decision_function(CARS), atol=1e-4)


@pytest.mark.parametrize("flags", ["-g 1e-15", f"--kernel radial_bias({1e15**0.5})"])
def test_the_users_own_width_is_in_the_columns_own_units(run, flags):
    run(f"train -e 1e-8 {flags} worn.csv model")
    expected = SVC(gamma=1e-15, tol=1e-8).fit(CARS, WORN)
    np.testing.assert_allclose(decisions(), expected.decision_function(CARS), atol=1e-4)


def test_targets_are_standardised_unless_the_tube_is_given_in_their_units(run):
    scaled = StandardScaler().fit_transform(CARS)
    spread = VALUES.std(ddof=0)
    for flags, cost, epsilon in (("", spread, 0.1 * spread), ("-p 50 -c 900", 900, 50)):
        run(f"train -s 3 -e 1e-8 {flags} values.csv model")
        expected = SVR(gamma=0.5, C=cost, epsilon=epsilon, tol=1e-8).fit(scaled, VALUES)
        np.testing.assert_allclose(decisions(), expected.predict(scaled), rtol=1e-4)


def test_logarithms_are_taken_before_the_targets_are_standardised(run):
    run("train -s 3 --log-targets values.csv model")
    assert f.r_squared(VALUES, f.predict(f.load("model"), CARS)) > 0.9


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ("-g 0.125 worn.csv", "add --standardize"),
        ("-s 3 -p 50 values.csv", "give a -c"),
        ("-s 3 --kernel dot.on(columns('wear')) values.csv", "give a -c"),
    ],
)
def test_units_that_allow_only_a_constant_model_are_refused(run, line, cure):
    assert cure in run(f"train {line}", status=1).err
    run(f"train --no-standardize {line}")


def test_the_flags_that_grid_prints_train_the_model_that_it_scored(run):
    *_, advice, last = run("grid -log2c 0,4,2 -log2g -3,1,2 worn.csv").out.splitlines()
    *_, rate = map(float, last.split())
    assert rate > 90
    flags = advice.removeprefix("train it with")
    assert f"= {rate:g}%" in run(f"train -q -v 5 {flags} worn.csv").out


def test_a_scaled_table_is_in_libsvms_format(run):
    said = run("scale worn.csv")
    Path("worn.csv.scaled").write_text(said.out)
    run("train worn.csv.scaled model")
    assert Path("model").read_text().startswith("svm_type")
    assert "nonzero" not in said.err


def test_scale_says_when_it_fills_a_sparse_file(run):
    write_libsvm(np.eye(4), [1, 2, 1, 2], "words")
    assert "from 4 to 16" in run("scale words").err
    assert not run("scale -l 0 words").err


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([f"order {row}" for row in range(2001)] * 2, "2000 are the most"),
        ([f"order {row}" for row in range(50)], "ids"),
        (np.arange(90) * 37, "-s 3"),
        (np.linspace(0, 1, 90), "-s 3"),
    ],
)
def test_labels_that_are_no_classes_are_refused(run, labels, cause):
    pd.DataFrame({"x": np.arange(len(labels)) % 7, "last": labels}).to_csv("t.csv", index=False)
    for command in ("train", "grid"):
        error = run(f"{command} t.csv", status=1).err
        assert cause in error and "--label" in error


def test_a_score_needs_labels_that_the_model_can_give(run):
    assert "1 and -1" in run("train -s 2 -v 3 worn.csv", status=1).err
    assert "needs labels" in run("train --label none worn.csv", status=1).err


def test_a_table_may_not_weigh_a_class_that_it_lacks(run):
    assert "-w names the class 7" in run("train -w7 2 worn.csv", status=1).err
