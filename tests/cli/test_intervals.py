"""train --conformal and --log-targets, and predict --interval."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fsvm as f
from fsvm.io import write_libsvm

RANDOM = np.random.default_rng(0)
SIZES = RANDOM.uniform(0, 4, 40).round(3)
PRICES = np.exp(2 + SIZES + RANDOM.normal(0, 0.2, 40)).round(2)
HOUSES = pd.DataFrame({"name": [f"h{row}" for row in range(40)], "area": SIZES, "price": PRICES})


@pytest.fixture(autouse=True)
def _files(run):
    HOUSES.to_csv("houses.csv", index=False)
    write_libsvm(SIZES[:, None], PRICES, "houses")
    write_libsvm(SIZES[:, None], np.where(PRICES > 50, 1, -1), "classes")
    write_libsvm(SIZES[:, None], np.where(np.arange(40) == 6, -1, PRICES), "debts")


@pytest.mark.parametrize("flags", ["-t 0 --standardize", "--auto"])
def test_ranges_are_written_beside_ids_and_answers(run, flags):
    run(f"train -s 3 {flags} --conformal --log-targets --ignore name houses.csv model")
    model = f.load("model")
    for flag, coverage in (("--interval", 0.9), ("--interval .5", 0.5), ("--interval=0.8", 0.8)):
        run(f"predict --id name {flag} houses.csv model out.csv")
        written = pd.read_csv("out.csv")
        assert list(written) == ["id", "prediction", "low", "high"]
        assert written.id.tolist() == HOUSES.name.tolist()
        low, high = f.interval(model, HOUSES[["area"]], coverage=coverage)
        np.testing.assert_allclose([written.low, written.high], [low, high])
        assert (written.prediction.between(low, high)).all()
        assert np.ptp(high - low) > np.median(high - low)


def test_a_libsvm_file_gets_ranges_in_our_format(run):
    assert "cannot hold ranges" in run("train -s 4 -b 1 --conformal houses model").err
    run("predict -b 1 houses model out --interval")
    assert Path("out").read_text().startswith("prediction low high\n")
    run("predict houses model out")
    assert np.loadtxt("out").shape == (40,)


@pytest.mark.parametrize(
    ("training", "line", "message"),
    [
        (None, "train --conformal classes", "--conformal is for regression"),
        (None, "train -s 2 --log-targets classes", "--log-targets is for regression"),
        (None, "train -s 3 -b 1 --log-targets houses", "use --conformal"),
        (None, "train -s 3 --log-targets debts", "row 6 has -1"),
        ("classes", "predict --interval classes model out", "not a regression"),
        ("-s 3 houses", "predict --interval houses model out", "LIBSVM's format"),
        ("-s 3 --log-targets houses", "predict --interval houses model out", "with --conformal"),
        ("-s 3 --log-targets houses", "predict -b 1 houses model out", "no model of its noise"),
        ("-s 3 --conformal houses", "predict --interval 90 houses model out", "between 0 and 1"),
        ("-s 3 --conformal houses", "predict --interval 0 houses model out", "between 0 and 1"),
        ("-s 3 --conformal houses", "predict --interval 90% houses model out", "--interval"),
        ("-s 3 --conformal houses", "predict --interval 0.99 houses model out", "at least 99"),
    ],
)
def test_mistakes_are_named_and_write_nothing(run, training, line, message):
    if training:
        run(f"train {training} model")
    assert message in run(line, status=1).err
    assert not Path("out").exists()
