import csv
import unicodedata

import numpy as np
import pandas as pd
import pytest

from fsvm._base.errors import FormatError
from fsvm.io import read_libsvm, read_table

CLEAN = "width,height,kind\n1.5,2000,cat\n-3,0.25,dog\n4,5,cat\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def from_text(text, encoding="utf-8", **options):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "t.csv", **options)

    return from_text


@pytest.mark.parametrize("label", [-1, "kind", "KIND"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        SEMICOLONS,
        SEMICOLONS.replace("2000", "2.000,0"),
        CLEAN.replace("2000", '"2,000"'),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", "   "),
        CLEAN.replace("-", "−").replace(",", ", "),
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("\n", ",,\n") + ",,,,\n",
        "Pets of 2020\n\n" + CLEAN,
        "Pets, measured;;\n;;\n" + SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        ",width,height,kind\n0,1.5,2000,cat\n1,-3,0.25,dog\n2,4,5,cat\n",
    ],
)
def test_files_as_people_save_them(read, text, label):
    xs, labels = read(text, label=label)
    assert list(xs.columns) == ["width", "height"] and labels.tolist() == ["cat", "dog", "cat"]
    assert np.asarray(xs).tolist() == [[1.5, 2000], [-3, 0.25], [4, 5]]


def test_no_header_text_columns_and_codes(read):
    xs, labels = read("1,2,3\n-1,5,6\n", label=0)
    assert xs.tolist() == [[2, 3], [5, 6]] and labels.tolist() == [1, -1] and labels.dtype == int
    xs, labels = read("n,dna,code\n1,AC,007\n2,GT,7\n")
    assert xs.columns["dna"].tolist() == ["AC", "GT"] and labels.tolist() == ["007", "7"]
    assert read("1,2\n3,4\n", label=None)[1] is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.25", ""), "line 3, column height: it is empty"),
        (CLEAN.replace("0.25", "n/a"), "line 3, column height: 'n/a' is not a number"),
        (CLEAN.replace(",dog", ""), "line 3 has 2 cells"),
        (CLEAN.replace("dog", "dog,9"), "line 3 has more"),
        (CLEAN.replace("width", "height"), "two columns"),
        ("a;y\n1.234;0\n2;1\n", "'1.234' may have a decimal mark or a thousands mark"),
        ("a;y\n1,5;0\n2.5;1\n3;1\n", "'2.5' is not a number"),
        ("1,?,0\n3,4,1\n5,6,0\n", "line 1, column 1: .* gaps=True"),
        ("0,1,2\n3,4,1\n5,6,0\n", "line 1 may be a header or data"),
        ("1,2\n3,4,1\n5,6,0\n", "line 1 has 2 cells"),
        ("400,410,kind\n" + "1,2,cat\n3,4,dog\n" * 2, "line 1 may be a header or data"),
        (CLEAN.replace("dog", "?"), "line 3, column kind: '.' is not a value"),
        ("a,b\n", "no data"),
        ("", "no data"),
    ],
)
def test_a_refusal_names_its_cause(read, text, message):
    with pytest.raises(FormatError, match=message):
        read(text)


def test_options_settle_what_is_in_doubt(read):
    assert read("a;y\n1.234;0\n2;1\n", decimal=",")[0].columns["a"].tolist() == [1234, 2]
    assert read("0,1,2\n3,4,1\n", header=False)[0].tolist() == [[0, 1], [3, 4]]
    with pytest.raises(FormatError, match="save it as UTF-8"):
        read(CLEAN, "utf-16")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('y\ttext\na\tfine\nb\t"so it began\na\tmore\n', "line 3 has a stray quote"),
        ('n\ttext\n1\t"so it began\n2\tmore\n3\tended"\n', "opens on line 2 spans 3 lines"),
        ("red,,,4,0\nblue,1,2,3,1\nred,2,3,4,0\n", "line 1, column 1: it is empty"),
        ("red,,,\nblue,1,2,3\nred,2,3,4\n", "line 1 may be a header or data"),
        ("1,2,\n3,4,\n", "the last column is empty"),
        ("a,b;c\nd,e;f\n", "say which with delimiter"),
        ("a,b\n1,2,0\n5,4,1\n", "line 1 has 2 cells"),
    ],
)
def test_no_row_or_column_is_lost_in_silence(read, text, message):
    with pytest.raises(FormatError, match=message):
        read(text)


@pytest.mark.filterwarnings("error")
def test_readings_that_the_file_or_an_option_settles(read):
    xs, _ = read('y\ttext\na\t"so it began\nb\tended"\n', label="y", quotes=False)
    assert xs.columns["text"].tolist() == ['"so it began', 'ended"']
    assert read('n,text\n1,"two\nlines"\n2,one\n')[1].tolist() == ["two\nlines", "one"]
    xs, labels = read("1,2,a|0\n3,4,b|1\n")
    assert xs.tolist() == [[1, 2], [3, 4]] and labels.tolist() == ["a|0", "b|1"]
    xs, labels = read(",kind\n1,cat\n5,dog\n7,cat\n9,cat\n")
    assert xs.columns[""].tolist() == [1, 5, 7, 9] and len(labels) == 4
    xs, labels = read('"a b" "c" "kind"\n"1" 1.5 2 "big cat"\n"2" 3 4 "dog"\n')
    assert list(xs.columns) == ["a b", "c"] and labels.tolist() == ["big cat", "dog"]
    xs, _ = read("a,b,y\n1,,0\nNA,x,1\n3,z,0\n", gaps=True)
    assert np.isnan(xs.columns["a"][1]) and xs.columns["b"].tolist() == [None, "x", "z"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Pets\n1,2,0\n3,4,1\n", "line 1, 'Pets', was passed over"),
        ("1,,2,0\n3,,4,1\n", "column 1 is empty"),
        (",a,b,y\n17,1,2,0\n4,3,4,1\n", "left out, as the rows' names"),
        ('"a" "b" "y"\n"Ant" 1 2 0\n"Bee" 3 4 1\n', "left out, as the rows' names"),
    ],
)
def test_what_is_left_out_is_named(read, text, message):
    with pytest.warns(UserWarning, match=message):
        assert np.asarray(read(text)[0]).tolist() == [[1, 2], [3, 4]]


@pytest.mark.filterwarnings("error")
def test_row_numbers_beside_one_column(read):
    assert list(read('"","x"\n"1",7\n"2",8\n', label=None)[0].columns) == ["x"]


@pytest.mark.parametrize("first", ["2,?,38.5,1", "NA,NA,3,1", "?,?,?,1"])
def test_a_mark_for_a_missing_value_is_no_name(read, first):
    assert read(f"{first}\n1,4,?,0\n", gaps=True)[1].tolist() == [1, 0]


def test_an_empty_row_of_unlabelled_points_keeps_its_place(read):
    assert len(read("a,b\n1,2\n,\n3,4\n", label=None, gaps=True)[0]) == 3
    with pytest.raises(FormatError, match="line 3 is a row of empty cells"):
        read("a,b\n1,2\n,\n3,4\n", label=None)


def test_codes_long_ids_and_marks(read):
    text = f"code,id,x,y\n01,{2**60},None,none\n12,{2**60 + 1},<NA>,some\n13,,3,none\n"
    xs, labels = read(text, gaps=True)
    assert xs.columns["code"].tolist() == ["01", "12", "13"]
    assert xs.columns["id"].tolist() == [2**60, 2**60 + 1, None]
    assert np.isnan(xs.columns["x"][:2]).all() and labels.tolist() == ["none", "some", "none"]


def test_empty_rows_at_the_end_are_padding(read):
    assert len(read("a,b\n1,2\n3,4\n,\n,\n", label=None)[0]) == 2


def ledger(count=24):
    random = np.random.default_rng(4)
    amounts = random.uniform(5, 50, (3, count)).round(2)
    branch = np.repeat(["east", "north", "west"], count // 3)
    return pd.DataFrame(
        {"branch": branch, **dict(zip(["cost", "tax", "paid"], amounts, strict=True))}
    )


def total_of(rows, name):
    return rows.drop(columns="branch").sum().round(1).to_frame().T.assign(branch=name)[rows.columns]


def with_subtotals(rows):
    groups = rows.groupby("branch")
    return [part for name, group in groups for part in (group, total_of(group, f"{name} total"))]


@pytest.mark.parametrize(
    ("parts", "line"),
    [
        (lambda rows: [rows, total_of(rows, "GRAND TOTAL")], 26),
        (lambda rows: [rows, total_of(rows, "Gesamt")], 26),
        (lambda rows: [rows, total_of(rows, "")], 26),
        (lambda rows: [total_of(rows, "All"), rows], 2),
        (lambda rows: [rows, total_of(rows, "Sum").assign(cost=27.5, tax=31.0)], 26),
        (lambda rows: [rows, total_of(rows, "Totals:"), rows[:1].assign(branch="Mean")], 26),
        (lambda rows: [rows[:2], total_of(rows[:2], "Total")], 4),
        (lambda rows: [*with_subtotals(rows), total_of(rows, "Total")], 10),
    ],
)
def test_a_row_of_totals_is_refused(read, parts, line):
    with pytest.raises(FormatError, match=f"line {line} is the total of other rows"):
        read(pd.concat(parts(ledger())).to_csv(index=False))


def test_a_total_of_amounts_with_a_unit_is_refused(read):
    with pytest.raises(FormatError, match="line 4 is the total"):
        read("item;price\ntea;3,50 €\nrent;1.200,00 €\nTotal;1.203,50 €\n", label="item")


def test_rows_that_only_resemble_totals_are_data(read):
    assert len(read(ledger().replace("west", "Total").to_csv(index=False))[1]) == 24
    assert len(read("n,y\n" + "".join(f"{2**power},a\n" for power in range(20)))[1]) == 20
    assert len(read("a,b\n1,2\n3,4\n4,6\n")[1]) == 3
    for seed in range(20):
        random = np.random.default_rng(seed)
        claims = pd.DataFrame(random.integers(0, 4, (40, 2)), columns=["cars", "hurt"])
        claims["damage"] = random.choice(["minor", "major", "total loss"], 40)
        assert len(read(claims.to_csv(index=False))[1]) == 40


@pytest.mark.parametrize("reader", [read_table, read_libsvm])
def test_arff_is_named(tmp_path, reader):
    text = "% Weather\n\n@RELATION sky\n@ATTRIBUTE t REAL\n@ATTRIBUTE r REAL\n@DATA\n" + "1,0\n" * 9
    (tmp_path / "sky").write_text(text)
    with pytest.raises(FormatError, match="Weka's ARFF"):
        reader(tmp_path / "sky")


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        (["'a, b'", "plain", r"'it\'s'"], ["a, b", "plain", "it's"]),
        (["'it''s'", "'5\" wide'", "o'clock"], ["it's", '5" wide', "o'clock"]),
        (["'s-Gravenhage", "'t Zand'", "dogs'"], None),
        (["\"'yes'\"", "'no'", "\"a, 'b', c\""], ["'yes'", "'no'", "a, 'b', c"]),
    ],
)
def test_single_quotes_enclose_cells_and_apostrophes_do_not(read, cells, meant):
    xs, _ = read("n,text,y\n" + "".join(f"{n},{cell},1\n" for n, cell in enumerate(cells)))
    assert xs.columns["text"].tolist() == (meant or cells)


def test_labels_that_may_be_one_number_or_two_classes(read):
    text = "x,y\n1,3.2\n2,3.3\n3,3.20\n"
    with pytest.raises(FormatError, match=r"line 4, column y: 3.20 and 3.2 .* categories"):
        read(text)
    assert read(text, categories="y")[1].tolist() == ["3.2", "3.3", "3.20"]
    sections = "".join(f"0,7.{section}\n" for section in range(1, 31))
    with pytest.raises(FormatError, match=r"7.10 and 7.1 may be"):
        read("x,y\n" + sections * 5)


def test_letter_case_parts_only_codes_and_declared_classes(read):
    text = "x,y\n1,Polish\n2,polish\n3,polish\n4,wax\n"
    assert read(text)[1].tolist() == ["polish", "polish", "polish", "wax"]
    assert read(text, categories="y")[1].tolist() == ["Polish", "polish", "polish", "wax"]
    assert read("x,y\n1,AA\n2,Aa\n3,aa\n")[1].tolist() == ["AA", "Aa", "aa"]


def test_libsvms_lines_are_no_table(read):
    with pytest.raises(FormatError, match="LIBSVM's format"):
        read("-1 1:0.5 2:3e-05 \n1 1:2 2:4 \n")
    assert read("1 10:30 5\n2 11:45 6\n", header=False)[1].tolist() == [5, 6]


def test_labels_that_are_plainly_one(read):
    accents = unicodedata.normalize("NFD", "1,señor\n") + "2,señor\n"
    assert read("x,y\n" + accents)[1].tolist() == ["señor"] * 2
    assert read("x,y\n1,+1\n2,1.0\n3,-1\n")[1].tolist() == [1, 1, -1]
    assert read("x,y\n1,2\n2,2.0\n3,2.5\n")[1].tolist() == [2, 2, 2.5]
    prices = [f"{n / 4}" for n in range(40)] + ["2.50"]
    assert read("x,y\n" + "".join(f"0,{price}\n" for price in prices))[1][-1] == 2.5


def test_a_cell_may_be_of_any_length(read):
    limit = csv.field_size_limit()
    book = "so, on\n" * limit + "end"
    _, labels = read(f'n;m;text\n1;2;"{book}"\n3;4;short\n')
    assert labels.tolist() == [book, "short"] and csv.field_size_limit() == limit


@pytest.mark.parametrize(
    "ending", ["Summe,650,260\nSchnitt,32.5,13\n", "Total,630,250\n", "Average,32.5,13\n"]
)
def test_means_and_stale_totals_are_refused(read, ending):
    body = "".join(f"shop,{23 + n},{12 + n % 2 * 2}\n" for n in range(20))
    with pytest.raises(FormatError, match="line 22 is the total of other rows, or their mean"):
        read(f"name,a,b\n{body}{ending}")


def test_a_header_may_name_only_amounts_with_units(read):
    assert len(read("length,cost,kept\n3 m,£20,yes\n5 m,£31,no\n8 m,£47,no\n")[1]) == 3
    with pytest.raises(FormatError, match="header or data"):
        read("3m,£20,yes\n5m,£31,no\n8m,£47,no\n")
