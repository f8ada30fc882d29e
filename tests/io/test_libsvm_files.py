"""LIBSVM's data and model files, against scikit-learn's reader and LIBSVM's own programs."""

import random
import subprocess

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file
from support import blobs, wave

import fsvm as f
from fsvm import io
from fsvm._base.errors import FormatError


@pytest.fixture
def file(tmp_path):
    """A function that writes text to a file, with its line ends as they are."""

    def write(text, name="data"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", ["heart_scale", "svmguide1", "a9a.t", "w8a"])
def test_real_files_read_as_in_scikit_learn(data, name):
    path = str(data(f"libsvm/{name}"))
    xs, labels = io.read_libsvm(path)
    their_xs, their_labels = load_svmlight_file(path)
    assert xs.shape == their_xs.shape
    assert (xs != their_xs).nnz == 0
    assert (labels == their_labels).all()


@pytest.mark.parametrize("name", ["data", "data.gz", "data.bz2"])
def test_data_round_trips_exactly(tmp_path, name):
    xs, targets = wave()
    io.write_libsvm(xs * 1e8, targets, tmp_path / name)
    for read in (io.read_libsvm, load_svmlight_file):
        points, values = read(str(tmp_path / name))
        assert (points.toarray() == xs * 1e8).all()
        assert (values == targets).all()


def test_untidy_files_read_like_clean_ones(file):
    xs, labels = io.read_libsvm(
        file("\ufeff# note\r\n\r\n+1 qid:3 3:2e0\t1:.5 # why\r\n-1\r\n 2 qid:4\n0 2:-1")
    )
    assert xs.toarray().tolist() == [[0.5, 0, 2], [0, 0, 0], [0, 0, 0], [0, -1, 0]]
    assert labels.tolist() == [1, -1, 2, 0]
    assert io.read_libsvm(file("1\n2\n"))[0].nnz == 0


@pytest.mark.parametrize(
    ("line", "token"),
    [
        ("1 4:.", "4:."),
        ("1 2:1 1:5 2:3", "2:3"),
        ("1 0:1", "0:1"),
        ("1 1:1,5", "1:1,5"),
        ("1 1:nan", "1:nan"),
        ("1 1:1e999", "1:1e999"),
        ("1e999 1:1", "1e999"),
        ("My data", "My"),
        ("1:1 2:1", "1:1"),
        ("1 -2:1", "-2:1"),
    ],
)
def test_a_fault_is_named_with_its_file_line_and_token(file, line, token):
    with pytest.raises(FormatError, match=f"data, line 3: '{token}'"):
        io.read_libsvm(file(f"1 1:1\n\n{line}\n"))


def test_the_index_base_is_never_guessed(file):
    for text in ("1 0:5 2:7\n", "1 2:7\n"):
        assert io.read_libsvm(file(text), zero_based=True)[0][0, 2] == 7


@pytest.mark.parametrize("kernel", [f.dot, f.radial_bias(1), f.laplacian(1)])
def test_a_huge_index_allocates_nothing(file, tmp_path, kernel):
    xs, labels = io.read_libsvm(file("1 4000000000:1\n-1 1:1\n"))
    f.save(f.svc(kernel)(xs, labels), tmp_path / "model")
    assert xs.shape == (2, 4_000_000_000)
    assert f.predict(f.load(tmp_path / "model"), xs).tolist() == [1, -1]


def tool(*arguments):
    """Run one of LIBSVM's programs."""
    subprocess.run([str(argument) for argument in arguments], check=True, capture_output=True)


def svm_predict(folder, data, *flags):
    """What svm-predict writes for the data, with the file "model" in the folder."""
    tool("svm-predict", *flags, data, folder / "model", folder / "out")
    return np.genfromtxt(folder / "out")


def svm_probabilities(folder, data):
    """svm-predict's labels, and its probabilities with their columns sorted by label."""
    table = svm_predict(folder, data, "-b", 1)
    column_labels = table[0, 1:]
    predictions = table[1:, 0]
    probabilities = table[1:, 1:]
    return predictions, probabilities[:, np.argsort(column_labels)]


# These are the values of svm-train's -s.
C_SVC, NU_SVC, ONE_CLASS, EPSILON_SVR, NU_SVR = range(5)


@pytest.fixture
def problem(tmp_path):
    """A function that writes a data file: of "values" to regress, or of that many classes."""

    def write(kind):
        if kind == "values":
            xs, targets = wave()
        else:
            xs, codes = blobs(classes=kind, spread=1.1)
            # The labels are out of order, so that LIBSVM's order of classes differs from ours.
            targets = np.array([7, -3, 12, 5])[codes]
        io.write_libsvm(xs, targets, tmp_path / "data")
        return tmp_path / "data"

    return write


@pytest.mark.usefixtures("libsvm_tools")
@pytest.mark.parametrize("kernel", range(4))
@pytest.mark.parametrize(
    ("task", "kind"),
    [
        (C_SVC, 2),
        (C_SVC, 4),
        (NU_SVC, 2),
        (NU_SVC, 4),
        (ONE_CLASS, 2),
        (EPSILON_SVR, "values"),
        (NU_SVR, "values"),
    ],
)
def test_libsvms_models_predict_the_same_here_and_survive_rewriting(
    tmp_path, problem, task, kind, kernel
):
    data = problem(kind)
    with_probabilities = 0 if task == ONE_CLASS else 1
    flags = f"-s {task} -t {kernel} -b {with_probabilities} -r 0.3 -g 0.1".split()
    tool("svm-train", *flags, data, tmp_path / "model")
    model = io.read_libsvm_model(tmp_path / "model")
    xs, _ = io.read_libsvm(data)
    classifies = task in (C_SVC, NU_SVC)
    plain = model.model if classifies else model
    # Rounding decides the side of a point that lies on a one-class boundary.
    sure = np.abs(f.decision(plain, xs)) > 1e-9 if task == ONE_CLASS else slice(None)
    for _ in ("their file", "our copy of it"):
        np.testing.assert_allclose(
            f.predict(plain, xs)[sure], svm_predict(tmp_path, data)[sure], atol=1e-9
        )
        if classifies:
            predictions, probabilities = svm_probabilities(tmp_path, data)
            np.testing.assert_array_equal(f.predict(model, xs), predictions)
            np.testing.assert_allclose(f.probability(model, xs), probabilities, atol=2e-6)
        io.write_libsvm_model(model, tmp_path / "model")


@pytest.mark.usefixtures("libsvm_tools")
@pytest.mark.parametrize(
    "kernel", [f.dot, f.polynomial(2), f.gaussian(2), f.radial_bias(2)], ids=repr
)
@pytest.mark.parametrize(
    ("task", "kind"),
    [
        (f.svc, 2),
        (f.svc, 4),
        (f.nu_svc, 4),
        (f.one_class, 2),
        (f.svr, "values"),
        (f.nu_svr, "values"),
    ],
)
def test_our_models_predict_the_same_in_libsvm(tmp_path, problem, task, kind, kernel):
    data = problem(kind)
    xs, targets = io.read_libsvm(data)
    model = task(kernel)(xs.toarray(), targets)
    io.write_libsvm_model(model, tmp_path / "model")
    np.testing.assert_allclose(svm_predict(tmp_path, data), f.predict(model, xs), atol=1e-9)
    if model.classes is not None:
        calibrated = f.calibrated(task(kernel))(xs, targets)
        io.write_libsvm_model(calibrated, tmp_path / "model")
        _, probabilities = svm_probabilities(tmp_path, data)
        np.testing.assert_allclose(probabilities, f.probability(calibrated, xs), atol=2e-6)


@pytest.mark.usefixtures("libsvm_tools")
@pytest.mark.parametrize(
    "lines", ["0 1:1\n0 1:-2\n", "0 1:1 2:1 9:1.5\n0 3:1\n"], ids=["narrower", "wider"]
)
def test_a_test_file_of_another_width(tmp_path, problem, file, lines):
    data = problem("values")
    tool("svm-train", "-s", EPSILON_SVR, "-e", 1e-7, "-g", 0.25, data, tmp_path / "model")
    test_file = file(lines, "test")
    xs, _ = io.read_libsvm(test_file)
    expected = svm_predict(tmp_path, test_file)
    for model in (
        io.read_libsvm_model(tmp_path / "model"),
        f.svr(f.radial_bias(2), tolerance=1e-7)(*io.read_libsvm(data)),
    ):
        f.save(model, tmp_path / "ours")
        np.testing.assert_allclose(f.predict(f.load(tmp_path / "ours"), xs), expected, atol=1e-4)


# At the origin, each of this model's three classes gets one vote.
TIED = """svm_type c_svc
kernel_type linear
nr_class 3
total_sv 3
rho -1 1 -1
label 9 2 5
nr_sv 1 1 1
SV
1 1 1:1
-1 1 1:1
-1 -1 1:1
"""


def test_a_read_model_settles_ties_in_its_files_order(file, tmp_path):
    f.save(io.read_libsvm_model(file(TIED)), tmp_path / "ours")
    assert f.predict(f.load(tmp_path / "ours"), [[0]]) == [9]


def test_a_model_file_cut_anywhere_says_so(file):
    for end in range(len("svm_type c"), len(TIED)):
        with pytest.raises(FormatError, match="cut short"):
            io.read_libsvm_model(file(TIED[:end]))


@pytest.mark.parametrize(
    ("learn", "labels"),
    [(f.svc(f.cosine), [0, 1]), (f.svc(f.dot), [0.5, 1]), (f.standardized(f.svc(f.dot)), [0, 1])],
)
def test_what_libsvm_cannot_hold_is_refused(tmp_path, learn, labels):
    with pytest.raises(ValueError, match=r"use fsvm\.save"):
        io.write_libsvm_model(learn([[1, 0], [0, 1]], labels), tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (io.read_libsvm, "1 1:0.5 3:2\n-1 qid:1 2:1e3 # c\n"),
        (io.read_libsvm_model, TIED.replace("nr_sv", "probA -1 -1 -1\nprobB 0 0 0\nnr_sv")),
        (io.read_table, 'Title\na;b;label\n1,5;2;"x y"\n3;4;z\n'),
    ],
    ids=["data", "model", "table"],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_fuzzed_files_give_results_or_our_errors(file, read, text):
    rng = random.Random(0)
    pieces = [*'0129-+.e:;,"# \t\n\r\0\x0cé²', "", "nan", "9" * 30, "1e999", "SV"]
    trials = 1200
    successes = 0
    for _ in range(trials):
        mutant = list(text)
        for _ in range(rng.randint(1, 4)):
            start = rng.randrange(len(mutant) + 1)
            replaced_length = rng.choice([0, 1, 1, 9])
            mutant[start : start + replaced_length] = [rng.choice(pieces)]
        try:
            read(file("".join(mutant), name="data"))
        except FormatError as error:
            assert "data" in str(error)
        else:
            successes += 1
    assert 0 < successes < trials


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2 1:1\n", "multilabel is not supported"),
        (f"{2**53} 1:1\n{2**53 + 1} 1:2\n", "another label"),
    ],
)
def test_labels_that_a_number_cannot_hold_are_refused(file, text, message):
    with pytest.raises(FormatError, match=message):
        io.read_libsvm(file(text))


def test_density_marks_survive_saving_and_writing(file, tmp_path):
    marks = "prob_density_marks -2.5 -2 -1.5 -1 -0.5 0.25 0.5 0.75 1 1.25\n"
    start = "svm_type one_class\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 2\n"
    text = f"{start}{marks}SV\n1 2:3\n"
    f.save(io.read_libsvm_model(file(text)), tmp_path / "ours")
    io.write_libsvm_model(f.load(tmp_path / "ours"), tmp_path / "copy")
    assert (tmp_path / "copy").read_text() == text


def test_values_too_small_for_libsvm_are_written_as_zero(tmp_path):
    least = np.finfo(float).smallest_normal
    io.write_libsvm([[least, -least / 2, 5e-324]], [1], tmp_path / "data")
    assert io.read_libsvm(tmp_path / "data")[0].toarray().tolist() == [[least, 0, 0]]
