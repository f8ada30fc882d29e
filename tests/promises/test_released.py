"""Programs and pickles of every release keep working."""

import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
import released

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
NAMES = stored("names.pickle")
OUTPUTS = stored("outputs.json")
ATTRIBUTES = stored("attributes.json")
SIGNATURES = stored("signatures.json")
CALLS = {release: signatures["names"] for release, signatures in SIGNATURES.items()}


@pytest.fixture(scope="module")
def values():
    with warnings.catch_warnings(action="ignore"):
        return released.values()


@pytest.fixture(scope="module")
def today():
    return released.signatures()


@pytest.mark.parametrize(("release", "name"), entries(CALLS))
def test_every_released_call_still_binds(release, name, today):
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


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
@pytest.mark.parametrize(("release", "name"), entries(PICKLES))
def test_released_pickles_open_and_work(release, name, values):
    key = name.partition(",")[0]
    fresh, use = values[key]
    value = pickle.loads(PICKLES[release][name])
    trains = key.startswith(("learner", "parameters", "curried smo", "state"))
    for each in (value, pickle.loads(pickle.dumps(value))):
        # A pickled `automatic` trains as today's does, and that makes better choices than it did.
        expected = use(fresh) if key.startswith("learner automatic") else OUTPUTS[release][key]
        np.testing.assert_allclose(use(each), expected, atol=0.02 if trains else 1e-9)
    if key.startswith(("kernel", "learner")):
        assert value == fresh and repr(value) == repr(fresh)


@pytest.mark.parametrize("release", NAMES)
def test_pickles_of_public_functions_and_classes_open(release):
    today = released.public_values()
    for name, pickled in NAMES[release].items():
        assert pickle.loads(pickled) == today[name], name


@pytest.mark.parametrize(("release", "name"), entries(ATTRIBUTES))
def test_results_keep_their_attributes(release, name, values):
    for value in values[name][0], pickle.loads(PICKLES[release][name]):
        assert not [each for each in ATTRIBUTES[release][name] if not hasattr(value, each)]
