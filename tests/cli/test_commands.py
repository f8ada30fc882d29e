import random
import subprocess

import numpy as np
import pytest
from support import blobs, python, wave

import fsvm as f
from fsvm import io
from fsvm._base.files import read_text
from fsvm.cli.expression import parse_kernel


@pytest.fixture(autouse=True)
def _files(run, tmp_path):
    """The folder gets the files `classes`, `values` and `pets.csv`."""
    xs, labels = blobs(90, 3, spread=1.2)
    io.write_libsvm(xs, np.array([5, -1, 2])[labels], "classes")
    io.write_libsvm(*wave(), "values")
    rows = [
        f"{['cat', '=dog', 'big rat'][label]};{x[0]:.2f};{x[1]:.2f}\n"
        for x, label in zip(xs, labels, strict=True)
    ]
    (tmp_path / "pets.csv").write_text("Kind;Width;Height\n" + "".join(rows).replace(".", ","))


def tool(command):
    return subprocess.run(command.split(), check=True, capture_output=True, text=True).stdout


def test_the_practical_guides_figures(run, data, tmp_path):
    train, test = data("libsvm/svmguide1"), data("libsvm/svmguide1.t")
    run("train", train)
    assert "66.925% (2677/4000)" in run("predict", test, "svmguide1.model", "out").out
    (tmp_path / "train").write_text(run("scale -l -1 -u 1 -s range", train).out)
    (tmp_path / "test").write_text(run("scale -r range", test).out)
    # The guide's 96.15% is 3846 right. That last point's decision is −0.0002 at the optimum, inside
    # the tolerance, so either count is sound; with -e 1e-4 or less, LIBSVM also gets 3845.
    for flags, counts in (("", (3845, 3846)), ("-e 1e-6", (3845,)), ("-c 2 -g 2", (3875,))):
        run(f"train {flags} train")
        printed = run("predict test train.model out").out
        assert any(f"({count}/4000)" in printed for count in counts)


@pytest.mark.usefixtures("libsvm_tools")
@pytest.mark.parametrize(
    ("flags", "data"),
    [
        ("-w-1 3 -w5 0.5 -c 4 -h 0 -m 50", "classes"),
        ("-s 1 -n 0.3 -t 1 -d 2 -r 1", "classes"),
        ("-t 3 -g 0.05 -r -1e-1", "classes"),
        ("-s 3 -p 0.2 -t 0", "values"),
        ("-s 4 -g 2", "values"),
    ],
)
def test_train_and_predict_do_what_libsvms_do(run, flags, data):
    tool(f"svm-train -e 1e-7 {flags} {data} theirs")
    assert not any(run(f"train -q -e 1e-7 {flags} {data} ours"))
    printed = tool(f"svm-predict {data} theirs expected")
    assert run(f"predict {data} theirs out").out == printed
    tool(f"svm-predict {data} ours crossed")
    for name in ("out", "crossed"):
        np.testing.assert_allclose(np.loadtxt(name), np.loadtxt("expected"), atol=1e-4)


@pytest.mark.usefixtures("libsvm_tools")
@pytest.mark.parametrize(
    ("flags", "data"), [("-b 1", "classes"), ("-b 1 -s 3", "values"), ("-b 0 -s 2", "classes")]
)
def test_both_programs_write_the_same_predictions_from_our_model(run, flags, data):
    run(f"train {flags} {data} model")
    tool(f"svm-predict {flags[:4]} {data} model expected")
    run(f"predict {flags[:4]} {data} model out")
    np.testing.assert_allclose(np.genfromtxt("out"), np.genfromtxt("expected"), atol=2e-6)


@pytest.mark.usefixtures("libsvm_tools")
def test_precomputed_kernels_cross(run):
    xs, labels = blobs(40, 3, spread=2)
    io.write_libsvm(
        np.column_stack([np.arange(1, 41), xs @ xs.T]), labels, "matrix", zero_based=True
    )
    tool("svm-train -t 4 -e 1e-6 matrix theirs")
    run("train -t 4 -e 1e-6 matrix ours")
    assert (
        run("predict matrix theirs out").out
        == tool("svm-predict matrix ours out")
        == tool("svm-predict matrix theirs out")
    )


@pytest.mark.usefixtures("libsvm_tools")
@pytest.mark.parametrize("flags", ["", "-l 0 -u 2 -y -1 1"])
def test_scale_prints_what_svm_scale_does(run, tmp_path, flags):
    (tmp_path / "data").write_text("1 1:3 2:7 5:0.1\n4 2:7 5:-2\n2 1:9 2:7 4:1\n")
    expected = tool(f"svm-scale {flags} -s theirs data")
    assert run(f"scale {flags} -s ours data").out == expected
    assert run("scale -r theirs data").out == tool("svm-scale -r ours data") == expected


def test_index_zero_in_one_file_shifts_no_column(run, tmp_path):
    (tmp_path / "train").write_text("1 0:1 1:2\n-1 0:1 2:2\n")
    (tmp_path / "test").write_text("1 1:2\n-1 2:2\n")
    run("train -t 0 train model")
    assert "100%" in run("predict test model out").out


def test_tables_use_our_format_and_match_columns_by_name(run, tmp_path):
    assert "in fsvm's format" in run("train -b 1 --standardize --label kind pets.csv model").err
    rows = [line.split(";") for line in (tmp_path / "pets.csv").read_text().lower().splitlines()]
    (tmp_path / "turned.csv").write_text("\n".join("\t".join(row[::-1]) for row in rows))
    (tmp_path / "new.csv").write_text("\n".join(";".join(row[1:]) for row in rows))
    assert run("predict pets.csv model a").out == run("predict turned.csv model b").out != ""
    assert run("predict new.csv model c").out == ""
    assert (tmp_path / "a").read_text() == (tmp_path / "c").read_text()
    run("predict -b 1 pets.csv model out.csv")
    assert (tmp_path / "out.csv").read_text().startswith("labels,'=dog,big rat,cat\n")


def test_auto_tunes_from_a_table(run, tmp_path):
    assert "Width   numbers" in run("train --auto --label Kind pets.csv model").out
    assert float(run("predict pets.csv model out").out.split()[2].rstrip("%")) > 60
    assert "for regression, add -s 3" in run("train --auto pets.csv model", status=1).err
    run("train --auto -s 3 pets.csv model")
    assert "Squared correlation" in run("predict pets.csv model heights").out


def test_a_kernel_expression_gives_the_librarys_model(run):
    assert (
        "cannot hold this kernel"
        in run("train classes model --kernel", "radial_bias(10) + 0.1 * dot").err
    )
    run("predict classes model out")
    xs, labels = io.read_libsvm("classes")
    np.testing.assert_array_equal(
        np.loadtxt("out"), f.predict(f.svc(f.radial_bias(10) + 0.1 * f.dot)(xs, labels), xs)
    )


def test_cross_validation_and_grid(run, tmp_path):
    expected = f.cross_validate(f.svc(f.radial_bias(1), C=2), *io.read_libsvm("classes")).mean()
    assert (
        run("train -q -v 5 -c 2 -g 1 classes").out
        == f"Cross Validation Accuracy = {100 * expected:g}%\n"
    )
    assert "Mean squared error" in run("train -s 3 -v 3 values").out
    table = run("grid -log2c -1,1,2 -log2g 0,-2,-2 --plot grid.png classes").out.splitlines()
    assert table[4].split()[:3] == ["2", "1", f"{expected:.4f}"] and table[5].startswith("best: C=")
    assert (tmp_path / "grid.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train nothing", "nothing: No such file"),
        ("train -c -1 classes", "C must be positive"),
        ("train -s 9 classes", "invalid choice"),
        ("train -z classes", "unrecognized"),
        ("train -s 1 -n 0.01 -t 0 classes", "no margin"),
        ("train classes no/model", "no folder"),
        ("train classes classes", "overwrite"),
        ("train classes pets.csv", "overwrite"),
        ("train -s 3 --kernel dot pets.csv", "column 'Kind' is not numeric"),
        ("train --kernel dot -g 2 classes", "leave out"),
        ("train --label size pets.csv", "no column 'size'"),
        ("train --kernel __import__('os') classes", "unknown"),
        ("predict classes classes out", "not a valid LIBSVM model"),
        ("scale -r classes classes", "not a range file"),
        ("scale -l 1 -u 0 -s range classes", "below the upper"),
        ("grid -log2c 1,5,0 classes", "log2c"),
        ("grid --plot picture.doc classes", "cannot write"),
        ("", "required"),
    ],
)
def test_an_error_is_one_line_and_leaves_no_file(run, tmp_path, command, cause):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    out, err = run(command, status=1)
    assert not out and err.count("\n") == 1 and cause in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()} == before


def test_it_runs_as_a_module():
    assert python("-m", "fsvm", "--version") == f"fsvm {f.__version__}\n"


def test_expressions_are_parsed_and_never_run():
    kernel = f.normalized(f.polynomial(2, coef0=-1.0) ** 2).on(f.columns(range(9))) + f.hamming(
        2
    ).on(f.columns("a"))
    assert parse_kernel(repr(kernel)) == kernel
    assert parse_kernel("gaussian(2).on(spectrum(3))") == f.gaussian(2).on(f.spectrum(3))
    for text in (
        "dot.on(gaussian)",
        "load('x')",
        "dot.__class__",
        "open('x')",
        "(lambda: 1)()",
        "9**9**9**9",
        "'a' * 9",
        "radial_bias",
        "range",
        "3",
        "(" * 999,
    ):
        with pytest.raises(ValueError, match="cannot read the kernel"):
            parse_kernel(text)


def test_fuzzed_expressions_give_a_kernel_or_our_error():
    rng, kernels = random.Random(0), 0
    words = [
        *"+*-/(),[]",
        "**",
        "dot",
        "dot",
        "2",
        "0.5",
        "'a'",
        "matern(1)",
        "normalized(",
        ".on(",
        "columns(0)",
        "nu=",
        "inf",
        "\0",
    ]
    for _ in range(4000):
        try:
            kernels += isinstance(
                parse_kernel("".join(rng.choices(words, k=rng.randint(1, 6)))), f.Kernel
            )
        except ValueError as error:
            assert str(error).startswith("cannot read the kernel")
    assert kernels > 50


def table(path, rows, header=""):
    path.write_text(header + "".join(",".join(map(str, row)) + "\n" for row in rows))


def test_a_feature_is_never_silently_taken_for_the_label(run, tmp_path):
    xs, labels = blobs(40)
    table(tmp_path / "first.csv", np.column_stack([labels, xs]))
    table(tmp_path / "bare.csv", xs)
    table(tmp_path / "narrow.csv", xs[:, :2])
    run("train --label 0 first.csv model")
    assert "column 0 was taken as the label" in run("predict first.csv model a").err
    assert "uses 3 features" in run("predict narrow.csv model a", status=1).err
    assert "Accuracy" in run("predict --label 0 first.csv model a").out
    assert "no column was taken as the label" in run("predict bare.csv model b").err
    assert (tmp_path / "a").read_text() == (tmp_path / "b").read_text()
    run("train -s 2 --no-standardize bare.csv model")
    assert io.read_libsvm_model("model").support_vectors.shape[1] == 3


def test_columns_that_the_model_does_not_use_may_hold_anything(run, tmp_path):
    xs, labels = blobs(40)
    table(tmp_path / "train.csv", np.column_stack([xs, labels]), "a,b,c,y\n")
    assert "column y was taken as the label" in run("train train.csv model").err
    rows = [[at + 5, y, "odd" * (at % 2), *xs[at]] for at, y in enumerate(labels)]
    table(tmp_path / "wide.csv", rows, "id,y,notes,a,b,c\n")
    table(tmp_path / "blank.csv", [[*x, ""] for x in xs], "a,b,c,y\n")
    assert run("predict wide.csv model a") == run("predict train.csv model b")
    assert run("predict blank.csv model c").out == ""
    assert len({(tmp_path / name).read_text() for name in "abc"}) == 1


@pytest.mark.parametrize(
    "command",
    [
        "train classes {}",
        "predict classes model {}",
        "scale -s {} classes",
        "grid -log2c 0,0,1 -log2g null -out {} classes",
        "grid -log2c 0,0,1 -log2g null --plot {} classes",
    ],
)
def test_no_command_destroys_a_file_that_is_not_its_own_kind(run, tmp_path, command):
    run("train classes model")
    np.savez(tmp_path / "keep.npz", [1])
    (tmp_path / "notes").write_text("precious\n")
    for name in ("keep.npz", "notes", "classes", "values"):
        before = (tmp_path / name).read_bytes()
        run(command.format(name), status=1)
        assert (tmp_path / name).read_bytes() == before
    for _ in ("writes", "overwrites"):
        run(command.format("fresh"))


@pytest.mark.parametrize("name", ["out.csv", "out.CSV.gz", "out.tsv.bz2"])
def test_text_stays_text_in_every_table(run, name):
    run("train --label Kind pets.csv model")
    run("predict pets.csv model", name)
    assert set(read_text(name).split("\n")) == {"cat", "'=dog", "big rat", ""}


def test_scale_remembers_a_tables_columns(run, tmp_path):
    (tmp_path / "a.csv").write_text("y,a,b\n1,0,10\n2,4,30\n")
    (tmp_path / "b.csv").write_text("b,a,y\n10,0,1\n30,4,2\n")
    (tmp_path / "c.csv").write_text("y,a,c\n1,0,10\n2,4,30\n")
    assert run("scale --label y -s range a.csv").out == run("scale -r range b.csv").out
    assert "no column 'b'" in run("scale -r range c.csv", status=1).err


@pytest.mark.usefixtures("libsvm_tools")
def test_what_libsvms_programs_accept(run, tmp_path):
    (tmp_path / "five").write_text("1 1:1\n1 1:1.1\n1 1:0.9\n1 1:1.2\n2 1:-1\n")
    for folds in (5, 50):
        assert run(f"train -q -v {folds} five").out in tool(f"svm-train -q -v {folds} five")
    run("train -b 1 five model")
    (tmp_path / "one").write_text("7 1:1\n7 1:2\n")
    tool("svm-train one theirs")
    assert "only one class" in run("train one ours").err
    assert tool("svm-predict one ours out") == run("predict one theirs out").out
    run("train -w5 2 -w5 3 classes twice")
    run("train -w5 6 classes once")
    assert (tmp_path / "twice").read_text() == (tmp_path / "once").read_text()
    run("scale -s range values")
    outputs = run("scale -y 0 1 -r range values").out, tool("svm-scale -y 0 1 -r range values")
    ours, theirs = ([float(line.split()[0]) for line in out.splitlines()] for out in outputs)
    np.testing.assert_allclose(ours, theirs, atol=1e-12)
    assert "gamma" not in run("grid -log2c 0,1,1 -log2g null -gnuplot null classes").out
    run("train -s 2 classes novel")
    assert "one-class models have no" in run("predict -b 1 classes novel out", status=1).err


@pytest.mark.usefixtures("libsvm_tools")
def test_libsvm_passes_over_the_note_of_a_tables_columns(run, tmp_path):
    xs, labels = blobs(40)
    table(tmp_path / "first.csv", np.column_stack([labels, xs]))
    io.write_libsvm(xs, labels, "same")
    run("train --label 0 --no-standardize first.csv model")
    assert tool("svm-predict same model out") in run("predict first.csv model out").out
    assert run("scale --label 0 -s range first.csv").out == tool("svm-scale -r range same")


def test_text_columns_are_categories_and_gaps_are_filled(run, tmp_path):
    rows = [f"{'ab'[i % 2]},{i % 3 == 0},{i if i % 5 else ''},{'xy'[i % 2]}\n" for i in range(30)]
    (tmp_path / "mixed.csv").write_text("town,rich,age,kind\n" + "".join(rows))
    assert "--impute" in run("train mixed.csv model", status=1).err
    said = run("train --standardize --impute mixed.csv model")
    assert "overlap.on(columns('town', 'rich'))" in said.out and "categories" in said.err
    assert "100%" in run("predict mixed.csv model predictions").out
    run(
        "train --impute --kernel",
        "dot.on(columns('age')) + overlap.on(columns('town'))",
        "mixed.csv",
    )
    assert "100%" in run("predict mixed.csv mixed.csv.model predictions").out


def test_scale_takes_booleans_and_says_why_it_refuses_text_and_gaps(run, tmp_path):
    for name, cells in (("flags", "True False"), ("text", "u v"), ("gap", " 4")):
        first, second = cells.split(" ")
        (tmp_path / f"{name}.csv").write_text(f"a,b,y\n1,{first},1\n2,{second},0\n")
    assert run("scale flags.csv").out == "1 1:-1 2:1 \n0 1:1 2:-1 \n"
    assert "columns ['b'] hold text" in run("scale text.csv", status=1).err
    assert "line 2" in run("scale gap.csv", status=1).err
