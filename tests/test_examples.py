import re
import runpy
import sys

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from PIL import Image
from support import ROOT, blobs

import fsvm
from fsvm import datasets
from fsvm.datasets import handwriting

EXAMPLES = ROOT / "examples"
LAB_PICTURES = """first_svm linear_svm_hard_margin linear_svm flower_linear flower_rbf
    flower_polynomial ocr_polynomial_kernel_trn ocr_polynomial_kernel_tst ocr_svm_classif
    mnist_tst_classif mnist_support_vectors"""


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs an example as a script, with nowhere to download from, and gives what it printed."""

    def unreachable(*_):
        raise OSError("no network")

    monkeypatch.setattr(handwriting, "fetch", unreachable)
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "structured_data", raising=False)  # it reads FSVM_DATA once

    def example(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return example


def counts(text):
    return re.findall(r"\d+/\d+", text)


def test_the_sevens_on_semeion(run, data):
    printed = run("digits_sevens.py", "--data", data("semeion.data"), "--calibrate")
    assert counts(printed)[:4] == ["60/60", "540/540", "85/98", "885/895"]
    assert [count for count in counts(printed)[4::2] if count != "0/98"] == ["71/98", "85/98"]
    assert "150 support vectors" in printed and "84.2338" in printed and "Row 140 is a 7" in printed


@pytest.mark.parametrize(("flags", "reason"), [(["--offline"], "Offline"), ([], "no network")])
def test_the_sevens_fall_back_and_say_so(run, monkeypatch, flags, reason):
    monkeypatch.delenv("FSVM_DATA", raising=False)
    printed = run("digits_sevens.py", *flags)
    assert "is a 0" in printed and "is a 7" in printed
    assert (
        reason in printed
        and "embedded" in printed
        and counts(printed)[2:] == ["116/120", "1072/1077"]
    )


def test_a_named_file_that_is_missing_is_an_error(run):
    with pytest.raises(SystemExit, match="nowhere"):
        run("digits_sevens.py", "--data", "nowhere")


def test_all_digits_and_the_composed_kernel(run, data):
    assert "931/993" in run("digits_all.py", "--data", data("semeion.data"))
    hits = [
        int(c.split("/")[0])
        for c in counts(run("compose_kernels.py", "--data", data("semeion.data")))
    ]
    assert hits[:2] == [85, 885] and hits[2] > 85 and hits[3] > 885


def test_shifts_help_on_semeion(run, data):
    assert counts(run("digits_shifted.py", "--data", data("semeion.data"))) == [
        "932/993",
        "945/993",
    ]


def test_shifts_help_offline(run):
    printed = run("digits_shifted.py", "--offline")
    assert "embedded" in printed and counts(printed) == ["1154/1197", "1158/1197"]


def test_ranking_from_pairs(run):
    printed = run("ranking.py")
    assert int(counts(printed)[0].split("/")[0]) > 950 and "its decision is 0.000000." in printed
    merits = [float(line.split()[1]) for line in printed.splitlines()[-5:]]
    assert merits == sorted(merits, reverse=True)


def test_splice_junctions(run, data):
    assert counts(run("splice_strings.py", "--data", data("strings/splice.data"))) == [
        "1081/1595",
        "1539/1595",
    ]


def test_splice_records_as_a_spreadsheet_saves_them(run, tmp_path):
    records = [f"{kind};name;{base * 60};\n" for kind, base in [("ei", "a"), ("n", "c")] * 2]
    (tmp_path / "saved").write_text("".join(["Junctions\n;;\n", *sorted(records)]))
    assert counts(run("splice_strings.py", "--data", tmp_path / "saved")) == ["2/2", "2/2"]
    (tmp_path / "cut").write_text("".join(records)[:-9])
    with pytest.raises(SystemExit, match="line 4"):
        run("splice_strings.py", "--data", tmp_path / "cut")


def test_the_examples_need_no_data(run, monkeypatch, tmp_path):
    monkeypatch.delenv("FSVM_DATA", raising=False)
    assert "generated strings" in run("splice_strings.py")
    assert "generated shapes" in run("lab.py", "--out", "lab")
    assert {path.stem for path in (tmp_path / "lab").iterdir()} == set(LAB_PICTURES.split())
    printed = run("mnist_one_vs_all.py", "--subsample", 500)
    assert "embedded" in printed and float(re.search(r"accuracy ([\d.]+)%", printed)[1]) > 95
    assert len(list(tmp_path.glob("out/predicted_?.png"))) == 10


def test_the_labs_tables_from_the_files_as_students_have_them(run, data, tmp_path, monkeypatch):
    monkeypatch.setattr("matplotlib.pyplot.savefig", lambda *_, **__: None)  # the test above draws
    course = data("lab")
    for name in ("data_svm1", "flower", "mnist_trn", "mnist_tst_reconstructed"):
        copy = tmp_path / f"{name.removesuffix('_reconstructed')}.npz"
        copy.write_bytes((course / f"{name}.npz").read_bytes())
    file = np.load(course / "data_svm1_images.npz")
    parts = {
        part: {key: file[f"{part}_{key}"] for key in ("images", "labels")}
        for part in ("trn", "tst")
    }
    np.savez(tmp_path / "data_svm1_images.npz", **parts)
    with pytest.raises(SystemExit, match="--allow-pickle"):
        run("lab.py", "--data", tmp_path)

    printed = run("lab.py", "--data", tmp_path, "--allow-pickle")
    cells = np.array(re.findall(r"0\.\d{6}", printed), dtype=float)
    letters = [161, 176, 165, 134, 139, 134, 131, 145, 140, 134, 144, 141]
    digits = [224, 224, 224, 219, 224, 224, 224, 224, 12, 1, 138, 224]
    digits += [224, 224, 4, 1, 1, 224, 224, 224, 4, 1, 1, 94]
    assert (cells * np.repeat([1800, 400], [12, 24])).round().tolist() == letters + digits
    assert "best: C=1, d=1" in printed and "test error: 0.045\n" in printed
    # LIBSVM has the lab's 146 at a tolerance of 1e-3, and 147 at any from 1e-5 down.
    assert "best: C=0.1, sigma=20, with 147 support vectors\ntest error: 0\n" in printed


def test_the_bonus_reads_the_labs_file(run, tmp_path):
    pixels, digits = datasets.digits()
    np.savez(tmp_path / "bonus.npz", X=pixels[digits < 3].T, y=digits[digits < 3])
    assert "accuracy 100.00%" in run("mnist_one_vs_all.py", "--data", "bonus.npz")


def test_the_animation(run, tmp_path):
    assert run("watch_smo.py", "--frames", 3).count("pivots for") == 4
    with Image.open(tmp_path / "out" / "smo.gif") as animation:
        assert animation.n_frames == 3


@pytest.mark.parametrize("name", ["watch_smo", "regression", "lab", "mnist_one_vs_all"])
def test_an_example_that_draws_says_what_it_needs(run, monkeypatch, name):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(SystemExit, match="pip install matplotlib"):
        run(f"{name}.py")


def test_the_notebook_runs_and_its_sliders_redraw():
    notebook = nbformat.read(EXAMPLES / "sliders.ipynb", as_version=4)
    moves = """
titles = []
plt.show = lambda: titles.append(plt.gcf().axes[0].get_title())
settings["kind"].value, settings["degree"].value, line["b"].value = "polynomial", 3, 1
least.click()
slack.value = 4
shape.value = "crossed"
add.click()
print(titles, len(demo["labels"]))
"""
    notebook.cells.append(nbformat.v4.new_code_cell(moves))
    NotebookClient(notebook, timeout=120).execute()
    printed = notebook.cells[-1].outputs[0].text
    assert "polynomial(2)" in printed and "polynomial(3)" in printed and "b = 1.00" in printed
    assert "with 0 constraints broken" in printed and printed.endswith(" 13\n")


def test_titanic(run, data, monkeypatch):
    printed = run("titanic.py", data("tables/titanic.csv.gz"))
    assert float(re.search(r"AUC: ([\d.]+)", printed)[1]) > 0.83
    assert printed.split("rows:\n")[1].split()[1] == "sex"
    monkeypatch.delenv("FSVM_DATA", raising=False)
    assert "generated table" in run("titanic.py")


def test_the_posts_loop_falls_short_of_the_optimum(run, data):
    printed = run("digits_sevens.py", "--data", data("semeion.data"), "--post")
    shares = np.array(re.findall(r"^ +\d +([\d.]+)% +\d+ +([\d.]+)%", printed, re.M), float)
    post, corrected = shares.T
    assert len(post) == 10 and post.min() < 95 and 70 < post.mean() < 99
    assert (corrected == 100).all()


@pytest.mark.parametrize(("seed", "C"), [(0, 0.01), (1, 1.0), (2, 30.0)])
def test_the_textbook_solver_reaches_our_optimum(seed, C):
    book, (xs, labels) = (
        runpy.run_path(EXAMPLES / "textbook_smo.py"),
        blobs(60, seed=seed, spread=2),
    )
    xs[-5:], kernel = xs[:5], book["radial_bias"](2.0)
    model = book["smo"](xs, labels, kernel, book["Parameters"](C, 1e-6))
    ours = fsvm.svc(fsvm.radial_bias(2.0), C=C, tolerance=1e-6)(xs, labels)
    found = list(map(book["classifier"](kernel, model), xs))
    assert found == pytest.approx(ours.decision(xs), abs=1e-4)


def test_the_textbook_solver_stands_alone(run):
    text = (EXAMPLES / "textbook_smo.py").read_text(encoding="utf-8")
    assert len(text.splitlines()) <= 130 and "fsvm" not in text
    assert float(re.search(r"([\d.]+)%", run("textbook_smo.py"))[1]) > 95


@pytest.mark.parametrize(
    ("name", "pattern", "least"),
    [
        ("text_reviews.py", r"accuracy: ([\d.]+)", 99),
        ("graph_molecules.py", r"depth 5: ([\d.]+)", 90),
        ("series_shapes.py", r"accuracy ([\d.]+)%, for svc.global", 85),
        ("regression.py", r"R²: ([\d.]+)", 0.9),
        ("novelty.py", r"AUC: ([\d.]+)", 0.99),
    ],
)
def test_the_short_examples_run_without_data(run, monkeypatch, name, pattern, least):
    monkeypatch.delenv("FSVM_DATA", raising=False)
    printed = run(name)
    assert float(re.search(pattern, printed)[1]) >= least
    assert ("generated data" in printed) == ("_" in name)


@pytest.mark.parametrize(
    ("right", "wrong", "hint"),
    [
        ("", "", "5 of 5 pass"),
        ('(2 * options["sigma"] ** 2)', 'options["sigma"] ** 2', "Divide by 2σ²"),
        ("Xi.astype(float), Xj.astype(float)", "Xi, Xj", "overflow"),
        ('(2 * options["sigma"] ** 2)', 'options["sigma"] ** 2', "svm: mend get_kernel first"),
        ('np.where(sums + model["b"] >= 0, 1, -1)', 'np.sign(sums + model["b"])', "exactly 0"),
        ('"fun": classif_svm', '"fun": "classif_svm"', "not its name"),
        ("alpha > 1e-10", "(alpha > 1e-10) & (alpha < C)", "count too"),
        ("zip(itrn, itst", "zip(itst, itrn", "Train on itrn, and"),
        ("svm(X[:, train], y[train]", "svm(X, y", "Train on itrn only"),
        ("-np.ones", "np.ones", "gsmo minimises"),
        ("alpha > 1e-10", "alpha >= 0", "Keep only the points"),
        ('sums + model["b"]', "sums", "Add the bias."),
        ("!= y[test]", "== y[test]", "Count the wrong labels"),
        ("normalization or own", "own", "Use the normalization that is given"),
        ("Xi.T @ Xj if", "Xi @ Xj if", "ValueError at line 13"),
    ],
)
def test_the_assignments_checker(run, capsys, tmp_path, right, wrong, hint):
    solution = (EXAMPLES / "solutions" / "svm.py").read_text(encoding="utf-8")
    (tmp_path / "mine.py").write_text(solution.replace(right, wrong), encoding="utf-8")
    with pytest.raises(SystemExit) as caught:
        run("assignment/check.py", "mine.py")
    assert hint in capsys.readouterr().out and bool(caught.value.code) == bool(right)


def test_the_stubs_are_reported_as_unwritten(run, capsys):
    with pytest.raises(SystemExit):
        run("assignment/check.py")
    assert capsys.readouterr().out.count("not written yet") == 5
