"""Judging a rare class, and choosing its threshold."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, recall_score, roc_auc_score

import fsvm as f

RANDOM = np.random.default_rng(3)
IS_BROKEN = np.arange(200) % 10 == 0
PARTS = pd.DataFrame(RANDOM.normal(size=(200, 2)) + IS_BROKEN[:, None], columns=["hum", "heat"])
# The rare class sorts first, so the model's decisions are low for it.
STATES = np.where(IS_BROKEN, "broken", "sound")


@pytest.fixture(autouse=True)
def _table(run):
    PARTS.assign(state=STATES).to_csv("parts.csv", index=False)


def answers():
    return np.array(Path("out").read_text().split())


@pytest.mark.parametrize("flags", ["", "-b 1 -wbroken 9"])
def test_predict_gives_pythons_answers_with_each_rate_and_the_auc(run, flags):
    run(f"train {flags} parts.csv model")
    PARTS.assign(state=np.char.upper(STATES)).to_csv("shouted.csv", index=False)
    _, broken, sound, auc = run("predict shouted.csv model out").out.splitlines()
    model = f.load("model")
    np.testing.assert_array_equal(answers(), f.predict(model, PARTS))
    for line, label in ((broken, "broken"), (sound, "sound")):
        rate = recall_score(STATES, answers(), pos_label=label)
        assert line.startswith(f"Rate of {label} = {rate:g} (")
    assert auc == f"AUC = {roc_auc_score(STATES, f.decision(model, PARTS)):g}"


def test_a_threshold_is_on_the_rare_class_unless_another_is_named(run):
    run("train parts.csv model")
    decisions = f.decision(f.load("model"), PARTS)
    assert "broken" in run("predict --threshold -0.9 parts.csv model out").err
    np.testing.assert_array_equal(answers() == "broken", -decisions > -0.9)
    run("predict --threshold 1 --positive Sound parts.csv model out")
    np.testing.assert_array_equal(answers() == "sound", decisions > 1)


def test_a_calibrated_models_threshold_is_a_probability(run):
    run("train -b 1 parts.csv model")
    run("predict --threshold 0.15 parts.csv model out")
    chances = f.probability(f.load("model"), PARTS)[:, 0]
    np.testing.assert_array_equal(answers() == "broken", chances > 0.15)
    assert "between 0 and 1" in run("predict --threshold 15 parts.csv model out", status=1).err


def test_cross_validation_offers_thresholds(run):
    printed = run("train -v 5 -g 0.5 parts.csv").out
    held_out = f.cross_predict(f.svc(f.radial_bias(2**0.5)), PARTS, STATES, using=f.decision)
    offers = re.findall(r"--threshold (\S+) flags (\S+)% of broken, and (\S+)% of sound", printed)
    assert [float(caught) for _, caught, _ in offers] == [50, 75, 90]
    for threshold, _, alarms in offers:
        expected = 100 * np.mean(-held_out[~IS_BROKEN] > float(threshold))
        assert float(alarms) == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize(("flags", "label"), [("", "broken"), ("--positive sound", "sound")])
def test_grid_scores_the_class_that_is_meant(run, flags, label):
    printed = run(f"grid -q --score f1 {flags} -g 0.5 -log2c 3,3,1 -log2g null parts.csv").out
    scores = f.cross_validate(
        f.svc(f.radial_bias(2**0.5), C=8),
        PARTS,
        STATES,
        score=lambda truth, predicted: f1_score(truth, predicted, pos_label=label),
    )
    assert printed == f"8.0 {100 * scores.mean():g}\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("predict --threshold 0 --positive bent parts.csv model out", "not among"),
        ("predict --positive broken parts.csv model out", "--threshold"),
        ("predict --threshold 0 parts.csv heat out", "two classes"),
        ("grid --score r_squared parts.csv", "-s 3"),
        ("grid --positive broken parts.csv", "--score f1"),
    ],
)
def test_mistakes_are_named(run, line, cause):
    run("train parts.csv model")
    run("train -s 3 --label heat parts.csv heat")
    assert cause in run(line, status=1).err
