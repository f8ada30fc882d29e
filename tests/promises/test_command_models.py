"""The models that each release's command trained give the answers that they gave.

command/cases.json has the table and the flags with which each was trained.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import fsvm
from fsvm.cli import main
from fsvm.io import read_table

HERE = Path(__file__).parent
CASES = json.loads((HERE / "command" / "cases.json").read_text())
MODELS = sorted(HERE.glob("release_*/command/*.model"))


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_a_model_of_the_command_finds_its_columns_and_answers_as_it_did(model, tmp_path):
    table = HERE / "command" / CASES[model.stem][0]
    assert not main(["predict", "-q", str(table), str(model), str(tmp_path / "answers")])
    found = (tmp_path / "answers").read_text().split()
    expected = model.with_suffix(".answers").read_text().split()
    if model.stem in ("regression", "ranges"):
        assert list(map(float, found)) == pytest.approx(list(map(float, expected)))
    elif model.stem == "scaled":
        # The stored answers are the machine's, but a calibrated model gives its likeliest class.
        points, _ = read_table(table, label="kind")
        calibrated = fsvm.load(model)
        assert found == fsvm.predict(calibrated, points).tolist()
        is_clear = fsvm.probability(calibrated, points).max(axis=1) > 0.7
        assert is_clear.mean() > 0.5
        assert (np.array(found) == expected)[is_clear].all()
    else:
        assert found == expected
