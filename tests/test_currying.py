"""Curried functions await the rest, and models are functions."""

import inspect
import pickle
import re
import warnings

import numpy as np
import pytest
import typed_program
from support import ROOT, blobs

import fsvm as f
from fsvm import sklearn

XS, LABELS = blobs(40, features=2)
LEARN = f.svc(f.radial_bias(2.0))


def test_the_calls_that_mypy_passes_also_run():
    typed_program.right_calls()


def test_the_reference_marks_just_the_curried_functions():
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`.*?) \| (.*)", text.partition("## fsvm.")[0], re.M)
    marked = {name for names, what in rows if "†" in what for name in re.findall(r"`(\w+)", names)}
    curried = {
        name
        for name in f.__all__
        if isinstance(value := getattr(f, name), f.Kernel) or hasattr(value, "__wrapped__")
    }
    assert marked == curried


def test_options_may_come_at_any_stage():
    whole = f.cross_predict(LEARN, XS, LABELS, folds=3, using=f.decision)
    first = f.cross_predict(folds=3)(using=f.decision)(LEARN)(XS, LABELS)
    last = f.cross_predict(LEARN)(XS)(LABELS, folds=3, using=f.decision)
    assert whole.tolist() == first.tolist() == last.tolist()


def test_a_misspelt_option_is_refused_at_once():
    with pytest.raises(TypeError, match="'fold'"):
        f.cross_validate(LEARN, fold=3)


def test_a_task_that_awaits_its_kernel_is_not_taken_for_a_learner():
    with pytest.raises(TypeError, match="svc awaits an argument"):
        f.cross_validate(f.svc(C=10), XS, LABELS)


def test_a_partial_call_pickles():
    validate = pickle.loads(pickle.dumps(f.cross_validate(LEARN, folds=3)))
    assert validate(XS, LABELS).tolist() == f.cross_validate(LEARN, XS, LABELS, folds=3).tolist()


def test_a_curried_call_warns_at_the_callers_line():
    hurried = f.svc(f.radial_bias(2.0), time_limit=1e-9)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        f.cross_validate(hurried)(XS, LABELS)
    assert {warning.filename for warning in caught} == {inspect.getfile(inspect.currentframe())}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "learn",
    [LEARN, f.svr(f.dot), f.calibrated(LEARN), f.standardized(LEARN), f.low_rank(LEARN, rank=9)],
    ids=["svc", "svr", "calibrated", "standardized", "low_rank"],
)
def test_calling_a_model_predicts(learn, classes):
    model = learn(XS, np.arange(len(XS)) % classes)
    assert model(XS).tolist() == f.predict(model, XS).tolist()


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (f.svc, "kernel_of"),
        (f.vectorized, "kernel_of"),
        (lambda model: f.dot + model, "kernel_of"),
        (lambda model: sklearn.SVC(kernel=model).fit(XS, LABELS), "kernel_of"),
        (f.calibrated, "not a model"),
        (sklearn.estimator, "not a model"),
        (f.automatic, "give it svc"),
        (lambda model: f.cross_validate(model)(XS, LABELS), "not a model"),
        (lambda model: f.evaluate(model, ([[0, 0], [1, 1]], [-1, 1])), "classifier"),
    ],
)
def test_a_model_is_not_taken_for_another_kind_of_function(slip, advice):
    with pytest.raises(TypeError, match=advice):
        slip(f.standardized(LEARN)(XS, LABELS))
