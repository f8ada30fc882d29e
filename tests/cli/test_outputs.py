"""A command replaces its own earlier output, and nothing that only resembles it."""

from pathlib import Path

import numpy as np
import pytest

from fsvm.io import write_libsvm
from fsvm.plot.style import new_figure

SIZES = np.linspace(0, 3, 24)
GRID = "grid -log2c 0,0,1 -log2g null"


@pytest.fixture(autouse=True)
def _models(run):
    rows = [
        f"r{row},{x:.2f},{x * x:.1f},{'up' if x > 1 else 'down'}\n" for row, x in enumerate(SIZES)
    ]
    Path("t.csv").write_text("".join(["key,size,cost,way\n", *rows]))
    write_libsvm(SIZES[:, None], SIZES > 1, "data")
    run("train -b 1 t.csv ways")
    run("train -s 3 --conformal --label cost t.csv costs")


@pytest.mark.parametrize(
    ("command", "content"),
    [
        ("predict t.csv ways", "way\nup\ndown\nup\nup\n"),
        ("predict t.csv ways", "red\nred\nblue\nblue\n"),
        ("predict t.csv ways", "4\n8\n15\n"),
        ("predict t.csv ways", "labels,a,b\nup,0.5,0.5\n"),
        ("predict t.csv ways", "labels,up,down\nup,3,4\n"),
        ("predict t.csv ways", "r1,up\nr2,down\n"),
        ("predict --id key t.csv ways", "key,way\nr1,up\nr2,down\n"),
        ("predict --id key t.csv costs", "r1,2.5\nr2,3.25\n"),
        ("predict t.csv costs", "19.99\n5.25\n"),
        ("predict t.csv costs", "prediction,low,high\nrain,cold,warm\n"),
        ("predict t.csv ways", "up\ndown\ndown\n"),
        ("predict t.csv ways", "way\n" + "up\n" * 24),
        ("predict t.csv ways", "prediction,low,high\n" + "2,1,3\n" * 24),
        ("predict t.csv costs", "0.12345678901234567\n" * 9),
        ("predict --id key t.csv ways", "".join(f"s{row},up\n" for row in range(24))),
        ("train data", "svm_type,score\nc_svc,0.9\n"),
        ("scale data -s", "x\n1\n2\n"),
        (f"{GRID} data -out", "log2c=3 was best, but try again\n"),
    ],
)
def test_a_users_file_is_kept(run, command, content):
    Path("mine.csv").write_text(content)
    assert "will not overwrite" in run(command, "mine.csv", status=1).err
    assert Path("mine.csv").read_text() == content


@pytest.mark.parametrize("name", ["out", "out.csv", "out.tsv.gz"])
def test_earlier_answers_are_replaced(run, name):
    for flags in ("-b 1", "--id key -b 1", "", "--threshold 0.9", "--id key", "--id key -b 1"):
        run(f"predict {flags} t.csv ways {name}")
    Path(name).unlink()
    for flags in ("--interval 0.8", "", "--id key", "--id key --interval 0.8"):
        run(f"predict {flags} t.csv costs {name}")


@pytest.mark.parametrize(
    ("model", "truth"), [("ways", "up\ndown\n" * 12), ("costs", "0.12345678901234567\n" * 24)]
)
def test_true_answers_that_pass_for_earlier_ones_are_never_lost(run, model, truth):
    reversed_truth = "".join(reversed(truth.splitlines(keepends=True)))
    for number, content in enumerate([truth, reversed_truth], start=1):
        Path("truth").write_text(content)
        assert f"kept in truth.~{number}~" in run(f"predict t.csv {model} truth").err
    # These answers are the same as the last, so there is nothing to keep.
    run(f"predict t.csv {model} truth")
    backups = sorted(Path().glob("truth.*"))
    assert [each.read_text() for each in backups] == [truth, reversed_truth]
    assert not any(each.stat().st_mode & 0o077 for each in backups)


def test_with_libsvms_files_grids_scores_are_replaced_but_other_numbers_are_not(run):
    run("train data model")
    run(f"{GRID} data")
    run("predict data model data.out")
    assert len(Path("data.out").read_text().split()) == len(SIZES)
    Path("prices").write_text("7.5\n120\n" * 12)
    assert "delete it, or choose another name" in run("predict data model prices", status=1).err


@pytest.mark.parametrize("name", ["map.png", "map.svg", "map.pdf", "map.eps"])
def test_grid_draws_over_its_own_pictures_alone(run, name):
    new_figure().savefig(name)
    run(f"{GRID} --plot {name} data", status=1)
    Path(name).unlink()
    for _ in ("writes", "overwrites"):
        run(f"{GRID} --plot {name} data")


def test_grid_lists_its_scores_as_grid_py_does(run):
    run(f"{GRID} -out null data")
    assert not Path("data.out").exists()
    *_, rate = run(f"{GRID} data").out.split()
    assert Path("data.out").read_text() == f"log2c=0 rate={rate}\n"
    Path("data.out").write_text("1\n0\n")
    assert "were not saved" in run(f"{GRID} data").err
    assert Path("data.out").read_text() == "1\n0\n"
