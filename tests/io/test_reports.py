"""The reports of many machines are saved as arrays."""

import zipfile
from dataclasses import replace

import numpy as np

import fsvm as f


def model_of(class_count):
    labels = np.repeat(np.arange(class_count), 3)
    xs = np.random.default_rng(0).normal(size=(len(labels), 4))
    return f.svc(f.gaussian(1))(xs, labels)


def test_the_json_does_not_grow_with_the_pairs(tmp_path):
    f.save(model := model_of(60), tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        assert archive.getinfo("model.json").file_size < 3000
    assert list(f.load(tmp_path / "model").parts.reports) == list(model.parts.reports)


def test_every_field_of_an_unfinished_report_comes_back(tmp_path):
    model = model_of(3)
    first, second, third = model.parts.reports
    stalled = replace(second, status="stalled", cause="row 3", pivots=2**40, kkt_gap=np.inf)
    for reports in (first, stalled, third), (stalled, None, third):
        f.save(replace(model, parts=replace(model.parts, reports=reports)), tmp_path / "model")
        assert repr(f.load(tmp_path / "model").parts.reports) == repr(reports)
