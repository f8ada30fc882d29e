"""A model pickles as kinds and fields, so no class is tied to its file."""

import io
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from saved_models import CASES, CODES, XS, cauchy
from support import python

import fsvm as f

FIXTURES = Path(__file__).parent / "version_3"


class Noting(pickle.Unpickler):
    """It notes what the pickle names."""

    names = frozenset()

    def find_class(self, module, name):
        self.names |= {f"{module}.{name}"}
        return super().find_class(module, name)


def our_names_in(pickled):
    unpickler = Noting(io.BytesIO(pickled))
    unpickler.load()
    return {name for name in unpickler.names if name.startswith("fsvm")}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CASES)
def test_a_pickled_model_names_only_the_builder_and_answers_the_same(name):
    learn, xs, targets = CASES[name]
    model = learn(xs, targets)
    for protocol in 0, pickle.HIGHEST_PROTOCOL:
        pickled = pickle.dumps(model, protocol)
        assert our_names_in(pickled) == {"fsvm._base.schema.built"}
        np.testing.assert_array_equal(pickle.loads(pickled).decision(xs), model.decision(xs))


def test_so_do_models_of_declared_categories_and_of_libsvm_rows(tmp_path):
    f.io.write_libsvm(XS, CODES, tmp_path / "rows")
    rows, _ = f.io.read_libsvm(tmp_path / "rows")
    frame = pd.DataFrame({"size": pd.Categorical(np.array(["S", "M", "L"])[CODES])})
    for kernel, xs, new in (cauchy(1.0), rows, np.ones((1, 5))), (f.overlap, frame, frame):
        pickled = pickle.dumps(model := f.svc(kernel)(xs, CODES))
        assert our_names_in(pickled) == {"fsvm._base.schema.built"}
        np.testing.assert_array_equal(pickle.loads(pickled).decision(new), model.decision(new))


def test_a_fresh_process_pickles_by_kind_and_finds_every_kind(tmp_path):
    training = "svc(2 * radial_bias(1.0) + dot)([[0], [1], [2]], list('abc'))"
    imports = "import pickle; from fsvm import dot, radial_bias, svc"
    python("-c", f"{imports}; pickle.dump({training}, open('small', 'wb'))", cwd=tmp_path)
    assert our_names_in((tmp_path / "small").read_bytes()) == {"fsvm._base.schema.built"}
    listing = "from fsvm._base import schema; {}; print(*sorted(schema.BUILDERS))"
    walk = """import fsvm, importlib, pkgutil
for module in pkgutil.walk_packages(fsvm.__path__, "fsvm."):
    if module.name.split(".")[1] not in ("__main__", "_released", "plot", "lab", "sklearn"):
        importlib.import_module(module.name)"""
    everything = python("-c", walk + "\n" + listing.format("pass"))
    assert python("-c", listing.format("schema.import_every_kind()")) == everything


def test_a_fresh_process_opens_a_pickle_or_a_file_with_no_other_import(tmp_path):
    model = f.load(FIXTURES / "series.fsvm")
    (tmp_path / "model").write_bytes(pickle.dumps(model))
    unpickle = "import pickle, sys; print(pickle.load(open('model', 'rb')))"
    no_migration = "assert 'fsvm._released.migration' not in sys.modules"
    assert python("-c", f"{unpickle}; {no_migration}", cwd=tmp_path).strip() == str(model)
    load = "from fsvm import load; print(load('series.fsvm'))"
    assert python("-c", load, cwd=FIXTURES).strip() == str(model)
