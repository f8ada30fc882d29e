"""The command on tables with awkward columns and rows."""

import csv
import os
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest

import fsvm as f
from fsvm._base.errors import require
from fsvm.io import read_table

ROWS = 60
NOISE = np.random.default_rng(0).normal(size=ROWS).round(3).tolist()
CLASSES = ["ab"[row % 2] for row in range(ROWS)]
SIGNAL = [row % 2 * 8 + noise for row, noise in enumerate(NOISE)]
IDS = [f"k{row}" for row in range(ROWS)]
DATES = [date(2020 + row % 2 * 3, 1, 1) + timedelta(row) for row in range(ROWS)]
SENTENCES = [f"it was {['poor', 'fine'][row % 2]} on day {row}" for row in range(ROWS)]


def write(name, header=True, **columns):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        rows = zip(*columns.values(), strict=True)
        csv.writer(file).writerows([list(columns), *rows] if header else rows)


def answers(name="out"):
    return Path(name).read_text().splitlines()


@pytest.mark.parametrize(
    ("columns", "text", "count"),
    [
        ("ab", "a,b\n-2,-2\n,\n3,3\n", 3),
        ("ab", "a,b\n,\n3,3\n\n,\n", 3),
        ("ab", ",\n?,?\n1,2\n3,\n", 4),
        ("ab", "1,\n2,\n", 2),
        ("a", 'a\n1\n\n2\n""\n\n', 4),
    ],
)
def test_every_row_gets_one_answer(run, columns, text, count):
    write("t.csv", **dict.fromkeys(columns, SIGNAL), y=CLASSES)
    run("train --impute t.csv m")
    Path("new.csv").write_text(text)
    run("predict new.csv m out")
    assert len(answers()) == count


def test_an_empty_row_is_refused_by_a_model_that_cannot_fill_it(run):
    write("t.csv", a=SIGNAL, b=NOISE, y=CLASSES)
    run("train t.csv m")
    Path("new.csv").write_text("a,b\n1,1\n,\n2,2\n")
    assert "line 3; train --impute" in run("predict new.csv m out", status=1).err
    Path("new.csv").write_text("a,b,y\n0,0,a\n,,\n")
    said = run("predict new.csv m out")
    assert "from line 3, get no answer" in said.err and "(1/1)" in said.out


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("flags", ["", "--auto"])
@pytest.mark.parametrize(
    ("cells", "declared"),
    [
        (["012", "12"] * 30, ""),
        (["A1", "10", "20", "10"] * 15, "--categories 1"),
        (["20", "10", "5", "10"] * 15, "--categories 1"),
        (["True", "False", "NA", "False"] * 15, ""),
    ],
)
def test_levels_stay_levels_in_a_file_that_has_only_some(run, header, flags, cells, declared):
    write("t.csv", header, x=[noise / 9 for noise in NOISE], code=cells, y=CLASSES)
    told = "--header" if header else "--no-header"
    run(f"train {told} {flags} {declared} t.csv m")
    for cell, label in zip(cells, "ab", strict=False):
        write("new.csv", header, x=[0.0, 0.1], code=[cell.upper()] * 2)
        assert "warning" not in run(f"predict {told} new.csv m out").err
        assert answers() == [label, label]


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("cells", [DATES, ["7", *SENTENCES[1:]], [1, ""] * 30])
def test_auto_learns_from_any_kind_and_demands_only_what_it_reads(run, cells, header):
    write("t.csv", header, id=IDS, x=NOISE, never=["NA"] * ROWS, it=cells, y=CLASSES)
    told = "--header" if header else "--no-header"
    assert "--ignore" in run(f"train {told} --auto t.csv m").err
    unread = {} if header else {"id": IDS}
    write("new.csv", header, **unread, x=NOISE, never=["word"] * ROWS, it=cells)
    run(f"predict {told} new.csv m out")
    assert answers()[1:] == CLASSES[1:]


@pytest.mark.parametrize("flags", ["", "--impute"])
def test_a_column_that_was_always_missing_is_not_read(run, flags):
    write("t.csv", x=SIGNAL, never=[""] * ROWS, y=CLASSES)
    run(f"train {flags} t.csv m")
    write("new.csv", x=SIGNAL, never=["word", *range(1, ROWS)])
    run("predict new.csv m out")
    assert answers() == CLASSES


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("cells", [DATES, SENTENCES])
def test_the_plain_kernel_reads_dates_and_sentences(run, cells, header):
    told = "--header" if header else "--no-header"
    write("t.csv", header, x=NOISE[:40], it=cells[:40], y=CLASSES[:40])
    write("new.csv", header, x=NOISE[40:], it=cells[40:])
    run(f"train {told} t.csv m")
    run(f"predict {told} new.csv m out")
    assert answers() == CLASSES[40:]


def test_a_faulty_date_is_named_by_its_column_and_line(run):
    write("t.csv", x=NOISE, day=[*DATES[:-1], "soon"], y=CLASSES)
    assert "error: in column 'day', in line 61" in run("train t.csv m", status=1).err


@pytest.mark.parametrize("flags", ["", "--kernel dot"])
@pytest.mark.parametrize("told", ["--header", "--no-header"])
def test_amounts_with_a_unit_give_the_model_of_the_bare_numbers(run, told, flags):
    for name, unit in (("bare", ""), ("written", " km")):
        cells = [f"{value:.1f}{unit}" for value in SIGNAL]
        write(f"{name}.csv", told == "--header", x=NOISE[::-1], far=cells, y=CLASSES)
        run(f"train -b 1 {told} {flags} {name}.csv m")
        run(f"predict -b 1 {told} {name}.csv m {name}")
    assert answers("written") == answers("bare")


def test_a_file_without_names_may_have_the_columns_that_the_model_left_out(run):
    columns = {"id": IDS, "x": ["", *SIGNAL[1:]], "y": CLASSES}
    write("t.csv", **columns)
    write("bare.csv", False, **columns)
    run("train --auto t.csv m")
    assert run("predict --no-header bare.csv m out").out == run("predict t.csv m out").out != ""


@pytest.mark.parametrize("header", [True, False])
def test_no_id_reaches_the_model(run, header):
    mails = [f"user{row % 58}@example.org" for row in range(ROWS)]
    write("t.csv", header, mail=mails, x=SIGNAL, day=DATES, y=CLASSES)
    told = "--header" if header else "--no-header"
    assert "look like ids" in run(f"train {told} t.csv m").err
    assert b"example.org" not in Path("m").read_bytes().replace(b"\0", b"")
    assert "100%" in run(f"predict {told} t.csv m out").out


def test_a_model_from_python_reads_booleans_and_long_ids(run):
    rows = [{"rich": row % 2 == 0, "id": 2**60 + row % 4} for row in range(8)]
    for name in ("rich", "id"):
        f.save(f.svc(f.overlap.on(f.columns(name)))(rows, CLASSES[:8]), "m")
        write("new.csv", **{name: [row[name] for row in rows]})
        run("predict new.csv m out")
        assert answers() == CLASSES[:8]


def test_ignoring_a_column_is_the_same_as_not_having_it(run):
    labels = [row % 2 for row in range(ROWS)]
    write("wide.csv", **{"id": IDS, "x": NOISE, "a, b": IDS, "y": labels, "z": IDS})
    write("narrow.csv", x=NOISE, y=labels)
    for command in ("train -v 3", "scale", "grid -log2c 0,0,1 -log2g null"):
        expected = run(f"{command} narrow.csv").out
        assert run(f"{command} --ignore id,2 --ignore -1 wide.csv").out == expected
    assert "no column 'w'" in run("train --ignore w wide.csv", status=1).err
    assert "is the label" in run("train --label y --ignore y wide.csv", status=1).err


def test_without_a_header_ignored_columns_are_remembered(run):
    write("t.csv", False, id=range(ROWS), x=SIGNAL, y=[row % 2 for row in range(ROWS)])
    run("train --no-header --ignore 0 t.csv m")
    assert "100%" in run("predict --no-header t.csv m out").out
    write("new.csv", False, id=[50, 51], x=[0, 8])
    assert "give --label" in run("predict new.csv m out", status=1).err
    run("predict --ignore 0 new.csv m new.out")
    assert answers("new.out") == ["0", "1"]
    run("predict --id 0 new.csv m ids.csv")
    assert answers("ids.csv") == ["50,0", "51,1"]


@pytest.mark.parametrize("flags", ["", "-b 1"])
def test_ids_are_copied_unchanged(run, flags):
    write("t.csv", x=SIGNAL, y=CLASSES)
    run(f"train {flags} t.csv m")
    ids = ["007", "-1.50", 'a, "b"', "", "NA", "9" * 20]
    write("new.csv", x=SIGNAL[:6], key=ids)
    for _ in ("writes", "overwrites"):
        run(f"predict {flags} --id key new.csv m out.csv")
    rows = list(csv.reader(answers("out.csv")))[-6:]
    assert [row[:2] for row in rows] == [list(pair) for pair in zip(ids, CLASSES, strict=False)]
    assert "will not overwrite" in run("predict --id key new.csv m t.csv", status=1).err


@pytest.mark.parametrize(("output", "mark"), [("out.csv", "'"), ("out", "")])
def test_an_id_does_not_become_a_formula_in_a_table(run, output, mark):
    write("t.csv", x=SIGNAL, y=CLASSES)
    run("train t.csv m")
    ids = ["=1+1", "@sum(A1)", "-2+3"]
    write("new.csv", x=SIGNAL[:3], key=ids)
    run(f"predict --id key new.csv m {output}")
    for line, each in zip(answers(output), ids, strict=True):
        assert line.startswith(mark + each)


def test_cross_validation_gives_a_baseline_and_the_auc(run):
    from sklearn.metrics import roc_auc_score
    from sklearn.svm import SVC

    labels = np.array([row % 4 == 0 for row in range(20)]) * 1
    xs = np.array(NOISE[:20])[:, None] + labels[:, None]
    write("t.csv", x=xs[:, 0], y=labels)
    baseline, *_, auc, last = run("train -v 20 -c 10 -g 1 -e 1e-8 t.csv").out.splitlines()
    decisions = [
        SVC(C=10, gamma=1, tol=1e-8)
        .fit(np.delete(xs, row, 0), np.delete(labels, row))
        .decision_function(xs[[row]])[0]
        for row in range(20)
    ]
    assert baseline == "Majority class accuracy = 75%"
    assert auc == f"AUC = {roc_auc_score(labels, decisions):g}"
    assert (
        last
        == f"Cross Validation Accuracy = {100 * np.mean((np.array(decisions) > 0) == labels):g}%"
    )


@pytest.mark.parametrize("flag", ["--standardize", "--impute", "--auto"])
def test_a_wrapped_regression_keeps_its_noise_in_the_targets_units(run, flag):
    write("t.csv", x=NOISE[::-1][:30], y=[1000 * noise for noise in NOISE[:30]])
    run(f"train -s 3 -b 1 {flag} t.csv m")
    line = run("predict -b 1 t.csv m out").out.splitlines()[0]
    assert 400 < float(line.partition("sigma=")[2]) < 1500


@pytest.mark.parametrize("targets", ["1 1 0 5", "2 1 0 5", "nan 1 0 5", "0 1 5 0", "0 1 0 inf"])
def test_a_range_files_targets_are_checked(run, targets):
    write("t.csv", x=[1, 2], y=[3, 4])
    Path("range").write_text(f"y\n{targets}\nx\n-1 1\n1 1 2\n")
    assert "targets" in run("scale -r range t.csv", status=1).err


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        ("a,b\nc,d\n", "--header or --no-header"),
        ("a,b;c\nd,e;f\n", "--delimiter"),
        ("a;y\n1.234;0\n2;1\n", "--decimal"),
        ("1,2,\n3,4,\n", "--label"),
        ('y\ttext\na\tfine\nb\t"so it began\na\tmore\n', "--no-quotes"),
        ("code,x,y\nA1,1,0\n10,2,1\n20,3,0\n", "--categories"),
    ],
)
def test_advice_names_the_commands_own_flag(run, text, flag):
    Path("t.csv").write_text(text)
    assert flag in run("train t.csv", status=1).err


def test_labels_that_the_terminal_cannot_show(run):
    write("t.csv", x=SIGNAL, y=["αβ"[row % 2] for row in range(ROWS)])
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    environment["PYTHONPATH"] = str(Path(f.__file__).parent.parent)
    command = [sys.executable, "-m", "fsvm", "train", "t.csv"]
    subprocess.run(command, env=environment, check=True, capture_output=True)


@pytest.mark.parametrize(
    ("module", "package"), [("scipy.absent", "scipy"), ("sklearn.absent", "scikit-learn")]
)
def test_a_missing_package_is_named_itself(module, package):
    with pytest.raises(ImportError, match=f"pip install {package}$"):
        require(module, "extra")


def test_the_command_and_read_table_agree(run):
    write("t.csv", code=["1", "2", "3"] * 20, x=SIGNAL, y=CLASSES)
    run("train --categories code t.csv m")
    points, _ = read_table("t.csv", categories=["code"])
    assert f.predict(f.load("m"), points).tolist() == CLASSES
