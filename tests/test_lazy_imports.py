"""Each public name works in a process that has used no other, and loads only what it needs."""

import pytest
from support import python

import fsvm


@pytest.mark.parametrize(
    ("program", "printed"),
    [
        ("print(fsvm.gaussian(2)([0], [0]), fsvm.laplacian(2)([0], [0]))", "1.0 1.0"),
        ("print(fsvm.kernel_family(lambda pair, s: s * pair.dot)(2.0)([1], [3]))", "6.0"),
        ("print(fsvm.io.read_table.__name__, fsvm.automatic.__name__)", "read_table automatic"),
        ("import fsvm.cli.expression as e; print(e.parse_kernel('spectrum(2)'))", "spectrum(2)"),
    ],
)
def test_a_name_works_when_it_is_the_first_to_be_used(program, printed):
    assert python("-c", f"import fsvm; {program}").strip() == printed


def test_the_core_fits_and_predicts_without_its_clients():
    program = (
        "import sys; from fsvm import predict, radial_bias, svc;"
        "predict(svc(radial_bias(1.0))([[0], [1], [2]], list('abc')), [[1]]); print(*sys.modules)"
    )
    loaded = [name for name in python("-c", program).split() if name.startswith("fsvm.")]
    folders = {name.split(".")[1] for name in loaded}
    assert folders <= {"_base", "_released", "points", "kernels", "matrix", "solver", "svm"}
    assert "fsvm._released.migration" not in loaded


def test_a_typed_kernel_loads_only_what_it_names():
    program = "import sys, fsvm.cli.expression as e; e.parse_kernel('2 * dot'); print(*sys.modules)"
    assert not {"fsvm.tuning", "fsvm.auto"} & set(python("-c", program).split())


def test_names_are_listed_before_they_are_loaded_and_others_are_refused():
    assert {"svc", "Step", "automatic"} <= set(dir(fsvm)) >= set(fsvm.__all__)
    with pytest.raises(AttributeError, match="no attribute 'svcc'"):
        _ = fsvm.svcc
