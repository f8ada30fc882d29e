"""Reading a column at a time: exact numbers, rules that span batches, and memory."""

import tracemalloc

import numpy as np
import pytest

from fsvm.io import read_libsvm, read_table
from fsvm.io.tables import cells


def written(tmp_path, lines):
    path = tmp_path / "data"
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def spelt_numbers():
    random = np.random.default_rng(0)
    values = random.normal(size=3000) * 10.0 ** random.integers(-6, 12, 3000)
    styles = ["{:.0f}", "{:+.1f}", "{:.3f}", "{:.9f}", "{:.4e}", "{:.17g}"]
    texts = [styles[at % len(styles)].format(value) for at, value in enumerate(values)]
    return [*texts, "-0", ".5", "-.5", "7.", "999999999999999", "9007199254740993"]


def test_both_readers_give_the_floats_that_python_does(tmp_path):
    texts = spelt_numbers()
    expected = np.array([float(text) for text in texts])
    points, _ = read_table(written(tmp_path, [f"{text},1" for text in texts]))
    assert points.tobytes() == expected.tobytes()
    points, _ = read_libsvm(written(tmp_path, [f"1 1:{text}" for text in texts]))
    assert points.data.tobytes() == expected.tobytes()


@pytest.mark.parametrize("cell", ["1-2", "1.2.3", "1e", "1_0", "1e999", "x1", "-"])
def test_a_cell_that_is_nearly_a_number_is_refused_by_its_line(tmp_path, cell):
    lines = ["a,note,y", '1.5,"two\nlines",0', "", *["2.5,x,1"] * 200, f"{cell},x,0", "1,x,1"]
    with pytest.raises(ValueError, match="line 205, column a"):
        read_table(written(tmp_path, lines))


def test_a_long_table_is_not_parsed_a_cell_at_a_time(tmp_path, monkeypatch):
    rows = np.random.default_rng(0).normal(size=(10_000, 6)).round(4)
    path = written(tmp_path, ["a,b,c,d,e,f", *(",".join(map(str, row)) for row in rows.tolist())])
    parsed, parse = [], cells.parse_number
    monkeypatch.setattr(
        cells, "parse_number", lambda cell, decimal: parsed.append(cell) or parse(cell, decimal)
    )
    points, _ = read_table(path)
    assert np.array_equal(points, rows[:, :-1])
    assert 0 < len(parsed) < 1000

    tracemalloc.start()
    read_table(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * path.stat().st_size


@pytest.mark.parametrize("row", ["{} m,£20,yes", "{} kg,red,no", "{} kg, 4, 5 cm, 6"])
def test_the_space_before_a_unit_is_no_delimiter(tmp_path, row):
    path = written(tmp_path, [row.format(size) for size in (3, 8, 5, 4)])
    points, _ = read_table(path, header=False)
    assert points[0, 0] == row.format(3).split(",")[0]


def test_spaces_and_commas_that_both_split_a_file_well_are_ambiguous(tmp_path):
    path = written(tmp_path, ["1 2 Oslo,NO", "5 3 Rome,IT", "4 4 Bern,CH"])
    with pytest.raises(ValueError, match="say which with delimiter"):
        read_table(path)


@pytest.mark.parametrize("row", ['{} 2.5 "Oslo,NO"', "{} 2,5 yes"])
def test_a_comma_in_quote_marks_or_in_a_number_is_no_rival_to_spaces(tmp_path, row):
    points, _ = read_table(written(tmp_path, [row.format(size) for size in (3, 8, 4)]))
    assert points.tolist() == [[3, 2.5], [8, 2.5], [4, 2.5]]
