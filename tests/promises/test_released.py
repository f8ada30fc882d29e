"""The programs, pickled models and pickled estimators of every release keep working."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import released
from support import python

HERE = Path(__file__).parent
RELEASES = sorted(folder.name for folder in HERE.glob("release_*"))


def stored(file_name):
    """The fixture of this name, for each release that has one."""
    paths = {release: HERE / release / file_name for release in RELEASES}
    read = pickle.loads if file_name.endswith(".pickle") else json.loads
    return {release: read(path.read_bytes()) for release, path in paths.items() if path.exists()}


def entries(fixtures):
    return [(release, name) for release, fixture in fixtures.items() for name in fixture]


PICKLES = stored("values.pickle")
OUTPUTS = stored("outputs.json")
SIGNATURES = stored("signatures.json")
CALLS = {release: signatures["names"] for release, signatures in SIGNATURES.items()}


@pytest.fixture(scope="module")
def today():
    return released.signatures()


@pytest.mark.parametrize(("release", "name"), entries(CALLS))
def test_every_released_call_still_binds(release, name, today):
    if name == "fsvm.Problem":  # The manual makes one only with `dual_problem`.
        return
    old, new = CALLS[release][name], today["names"][name]
    if name.startswith("fsvm.sklearn"):  # these follow the installed scikit-learn
        assert {p[0] for p in old} <= {p[0] for p in new}
        return
    by_name = {parameter[0]: parameter for parameter in new}
    for place, (parameter, kind, default) in enumerate(old):
        assert by_name[parameter][1] == kind
        assert kind == "KEYWORD_ONLY" or new[place][0] == parameter
        assert default is None or " at 0x" in default or by_name[parameter][2] == default
    # An argument that any release took is not new, and keeps the place that it had there.
    ever_released = {p[0] for calls in CALLS.values() for p in calls.get(name, [])}
    added = [by_name[parameter] for parameter in by_name.keys() - ever_released]
    assert all(kind == "KEYWORD_ONLY" and default is not None for _, kind, default in added)


@pytest.mark.parametrize("release", RELEASES)
def test_every_released_flag_remains(release, today):
    for command, flags in SIGNATURES[release]["flags"].items():
        assert set(flags) <= set(today["flags"][command])


def pickles_of(wanted):
    return [(release, name) for release, name in entries(PICKLES) if name.split(",")[0] in wanted]


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
@pytest.mark.parametrize(("release", "name"), pickles_of(released.VALUES))
def test_released_models_and_estimators_open_and_answer_as_they_did(release, name):
    key = name.split(",")[0]
    _, use = released.VALUES[key]
    value = pickle.loads(PICKLES[release][name])
    for each in (value, pickle.loads(pickle.dumps(value))):
        np.testing.assert_allclose(use(each), OUTPUTS[release][key], atol=1e-9)


@pytest.mark.parametrize(("release", "name"), pickles_of(released.PARTS))
def test_the_learners_and_kernels_that_an_estimator_may_hold_open(release, name):
    value, fresh = pickle.loads(PICKLES[release][name]), released.PARTS[name.split(",")[0]]
    for each in (value, pickle.loads(pickle.dumps(value))):
        assert each == fresh and repr(each) == repr(fresh)


@pytest.mark.parametrize(
    ("release", "name"),
    [
        ("release_1_0_0", "model svc"),  # It begins with a module that is gone.
        ("release_1_0_0", "kernel all"),  # Its modules remain, but their classes are gone.
        ("release_1_1_0", "model tuned"),
        ("release_1_2_0", "model series"),
    ],
)
def test_an_old_pickle_opens_in_a_process_that_has_imported_nothing(release, name, tmp_path):
    (tmp_path / "old").write_bytes(PICKLES[release][name])
    printed = python("-c", "import pickle; print(pickle.load(open('old', 'rb')))", cwd=tmp_path)
    assert printed.strip() == str(pickle.loads(PICKLES[release][name]))


def test_other_names_stay_missing():
    with pytest.raises(ImportError):
        from fsvm.kernels.vector import Machine  # noqa: F401
    with pytest.raises(ImportError):
        import fsvm.models.nothing  # noqa: F401
