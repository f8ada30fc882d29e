"""`automatic` reads every kind of column as its owner means it, and says when it cannot."""

import csv
import io
import warnings
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import fsvm as f

pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

RANDOM = np.random.default_rng(0)
SIGNAL = RANDOM.uniform(-1, 1, 150)
LABELS = SIGNAL > 0
NOISE = RANDOM.normal(size=150)
COLOURS = RANDOM.choice(["red", "green", "blue"], 150)
STEPS = (50 + 49 * SIGNAL).astype(int).tolist()
MONDAY = datetime(2024, 1, 1)


def table_with(cells, name="useful"):
    """One column alone decides the class, beside a noise column and a category."""
    return (
        pd.DataFrame({"noise": NOISE, "colour": COLOURS})
        .assign(x=cells)
        .rename(columns={"x": name})
    )


def held_out_accuracy(points, folder):
    """The accuracy on the last 50 rows, which saving the model must not change."""
    model = f.automatic(f.svc, folds=3)(points[:100], LABELS[:100])
    f.save(model, folder / "model")
    decisions = f.decision(model, points[100:])
    np.testing.assert_array_equal(f.load(folder / "model").decision(points[100:]), decisions)
    return f.accuracy(LABELS[100:], decisions > 0)


def sentences(good, bad, filler, joiner):
    random = np.random.default_rng(1)
    return [joiner.join([*random.choice(filler, 5), good if x else bad]) for x in LABELS]


ENGLISH = sentences(
    "great", "awful", ["the", "a", "film", "plot", "was", "is", "and", "very", "cast"], " "
)
WEEKENDS = [MONDAY + timedelta(7 * n + (5 + n % 2 if x else n % 4)) for n, x in enumerate(LABELS)]
EVENINGS = [
    MONDAY + timedelta(n % 60, hours=(19 if x else 8) + n % 3) for n, x in enumerate(LABELS)
]
GRADES = [f"g{n}" for n in RANDOM.permutation(100)]
USEFUL = {
    "decimals": [Decimal(f"{x:.2f}") for x in SIGNAL],
    "fractions": [Fraction(step, 7) for step in STEPS],
    "numbers as text": [f"{x:.4f}" if n % 40 else "" for n, x in enumerate(SIGNAL)],
    "one or missing": np.where(LABELS, 1, np.nan),
    "booleans with missing": [bool(x) if n % 50 else None for n, x in enumerate(LABELS)],
    "dates": [date(2020, 1, 1) + timedelta(9 * step) for step in STEPS],
    "weekends": pd.to_datetime(WEEKENDS),
    "weekends as text": [day.strftime("%Y/%m/%d") for day in WEEKENDS],
    "day first": [day.strftime("%d.%m.%Y") for day in WEEKENDS],
    "month first": [day.strftime("%m/%d/%Y %I:%M %p") for day in EVENINGS],
    "evenings in a zone": pd.to_datetime(EVENINGS).tz_localize("America/New_York"),
    "times of day": [time(step // 5, step % 60) for step in STEPS],
    "durations": pd.to_timedelta(STEPS, unit="h"),
    "durations as text": [str(timedelta(hours=step)) for step in STEPS],
    "ordered": pd.Categorical([GRADES[step] for step in STEPS], GRADES, ordered=True),
    "cut": pd.cut(SIGNAL, 60),
    "chinese": sentences("好", "差", list("这部电影的情节演员很是"), ""),
    "thai": sentences("ดี", "แย่", ["หนัง", "เรื่อง", "นี้", "มาก"], ""),
    "a number among sentences": [42 if n in (3, 120) else x for n, x in enumerate(ENGLISH)],
    "sentences as a category": pd.Categorical(ENGLISH),
    "vectors": [[x, x + 1] for x in SIGNAL],
}


@pytest.mark.parametrize("kind", USEFUL)
def test_the_one_useful_column_is_learnt(kind, tmp_path):
    assert held_out_accuracy(table_with(USEFUL[kind]), tmp_path) >= 0.92


@pytest.mark.parametrize("wild", [1e9, -1e15])
@pytest.mark.parametrize("cells", [SIGNAL, np.exp(3 * SIGNAL), LABELS * 1.0])
def test_no_single_cell_decides_a_scale(cells, wild, tmp_path):
    cells = np.where(np.arange(150) == 7, wild, cells)
    with pytest.warns(UserWarning, match=r"\['useful'\] have a few values far beyond") as caught:
        assert held_out_accuracy(table_with(cells), tmp_path) >= 0.92
    assert len(caught) == 1


def test_one_wild_date_decides_no_scale(tmp_path):
    dates = [date(9999, 12, 31), *USEFUL["dates"][1:]]
    assert held_out_accuracy(table_with(dates), tmp_path) >= 0.92


def test_sentences_that_each_come_twice_are_text():
    frame = table_with(ENGLISH)
    model = f.automatic(f.svc)(pd.concat([frame[:50]] * 2), np.tile(LABELS[:50], 2))
    assert f.accuracy(LABELS[100:], model.predict(frame[100:])) >= 0.92


@pytest.mark.parametrize("extra", [{}, {"town": "Ely"}])
def test_records_that_lack_a_key_have_a_missing_value(extra, tmp_path):
    rows = [
        {"age": 40 + 30 * x, "income": 3e4 + 1e4 * y, **extra}
        for x, y in zip(SIGNAL, NOISE, strict=True)
    ]
    for lacking in rows[5], rows[140]:
        del lacking["income"]
    assert held_out_accuracy(rows, tmp_path) >= 0.92


def test_counts_of_words_stay_bags():
    bags = [
        dict.fromkeys([f"w{n}", f"w{n + 1}", "the", str(x)][::-1], 1) for n, x in enumerate(LABELS)
    ]
    assert f.automatic(f.svc)(bags, LABELS).kernel == f.cosine


def test_images_are_rows_of_pixels(tmp_path):
    images = np.column_stack([NOISE, NOISE**3, NOISE[::-1], SIGNAL]).reshape(-1, 2, 2)
    assert held_out_accuracy(images, tmp_path) >= 0.92
    assert f.automatic(f.svc)(images[:40], LABELS[:40]).support_vectors.shape[1:] == (2, 2)


def test_being_missing_is_learnt_in_an_array(tmp_path):
    assert held_out_accuracy(np.column_stack([NOISE, USEFUL["one or missing"]]), tmp_path) >= 0.92


LEFT_OUT = {
    "id": ([f"u{n % 97}" for n in range(150)], "like ids, and are left out"),
    "empty": ([None] * 100 + ["word"] * 50, "hold only gaps"),
}


@pytest.mark.parametrize("kind", LEFT_OUT)
def test_a_column_that_says_nothing_of_new_rows_is_left_out(kind):
    cells, message = LEFT_OUT[kind]
    frame = table_with(SIGNAL).assign(odd=cells)
    with pytest.warns(UserWarning, match=f"'odd'.*{message}") as caught:
        model = f.automatic(f.svc, folds=3)(frame[:100], LABELS[:100])
    assert len(caught) == 1
    assert f.accuracy(LABELS[100:], model.predict(frame[100:])) >= 0.92
    np.testing.assert_array_equal(model.decision(frame.drop(columns="odd")), model.decision(frame))


UNREADABLE = {
    "ambiguous": ([f"{1 + n % 12}/{1 + n // 13}/2024" for n in range(150)], "which number is the"),
    "no such day": (["2021-04-31", *map(str, WEEKENDS[1:])], "row 0, '2021-04-31' is no date"),
    "a word among dates": ([*WEEKENDS[1:], "pending"], "row 149, 'pending' is no date"),
    "sets": ([{n} for n in range(150)], "hold objects"),
}


@pytest.mark.parametrize("kind", UNREADABLE)
def test_a_column_that_cannot_be_read_is_refused_by_name(kind):
    cells, message = UNREADABLE[kind]
    with pytest.raises(ValueError, match=f"'odd'.*{message}"):
        f.automatic(f.svc)(table_with(SIGNAL).assign(odd=cells), LABELS)


def test_a_table_with_nothing_to_learn_from_says_why():
    with pytest.raises(ValueError, match=r"\['id'\] differ in nearly every row"):
        f.automatic(f.svc)([{"id": f"u{n}"} for n in range(150)], LABELS)


@pytest.mark.parametrize(
    "names",
    [
        (0.5, 1.5, 2.5),
        (("a", "x"), ("a", "y"), ("b", "x")),
        ("rank(b)", "missing(b)", "b"),
        (1, "1", False),
        tuple(pd.date_range("2024-01-01", periods=3)),
    ],
)
def test_any_name_will_do(names, tmp_path):
    frame = table_with(np.where(np.arange(150) == 3, np.nan, np.exp(3 * SIGNAL)))
    frame["noise"] = np.exp(NOISE / 2)
    frame.columns = pd.Index(names, tupleize_cols=False)
    assert held_out_accuracy(frame, tmp_path) >= 0.9


def test_infinity_is_named_by_its_column_and_row():
    frame = table_with(np.where(np.arange(150) == 17, np.inf, SIGNAL))
    with pytest.raises(ValueError, match="column 'useful' contains infinity, first in row 17"):
        f.automatic(f.svc)(frame, LABELS, weights=np.arange(150) > 4)


def test_the_chosen_kernel_works_under_imputed_and_standardized():
    frame = table_with(USEFUL["one or missing"]).assign(
        when=WEEKENDS, price=USEFUL["numbers as text"], grade=USEFUL["ordered"]
    )
    model = f.automatic(f.svc, folds=3)(frame, LABELS)
    again = f.imputed(f.standardized(f.svc(model.kernel, C=model.parameters["C"])))(frame, LABELS)
    np.testing.assert_allclose(again.decision(frame), model.decision(frame), atol=1e-9)


def every_kind_of_column(seed, count=40):
    """Python's own values for a table with each kind of column, some of them missing."""
    random = np.random.default_rng(seed)
    zone = timezone(timedelta(hours=int(random.integers(-9, 9))))
    minutes = random.integers(0, 10**6, count).tolist()
    columns = {
        "float": random.normal(size=count).round(3).tolist(),
        "integer": random.integers(0, 9, count).tolist(),
        "money": [Decimal(int(cents)) / 100 for cents in random.integers(100, 10**5, count)],
        "boolean": (random.random(count) < 0.5).tolist(),
        "level": random.choice(["north", "south", "07"], count).tolist(),
        "text": [" ".join(random.choice(list("abcdefgh"), 6)) for _ in range(count)],
        "chinese": ["".join(random.choice(list("这部电影很好差"), 9)) for _ in range(count)],
        "date": [date(2020, 1, 1) + timedelta(minute // 999) for minute in minutes],
        "moment": [MONDAY + timedelta(minutes=minute) for minute in minutes[::-1]],
        "zoned": [(MONDAY + timedelta(minutes=m // 9)).replace(tzinfo=zone) for m in minutes],
        "time": [time(minute % 24, minute % 60) for minute in minutes],
        "duration": [timedelta(minutes=minute // 99) for minute in minutes],
        "id": [f"row-{n}" for n in range(count)],
    }
    for cells in list(columns.values())[:-1]:
        for row in random.choice(count, 3):
            cells[row] = None
    return columns, random.normal(size=count)


def in_each_container(columns, folder):
    frame = pd.DataFrame(columns)
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    text = frame.to_csv(index=False)
    (folder / "table.csv").write_text(text, encoding="utf-8")
    zone = next(filter(None, columns["zoned"])).utcoffset() // timedelta(hours=1)
    polars = pl.DataFrame(columns).with_columns(
        pl.col("zoned").dt.convert_time_zone(f"Etc/GMT{-zone:+}"),
        pl.col("level").cast(pl.Categorical),
    )
    return {
        "pandas": frame,
        "nullable pandas": frame.convert_dtypes().astype({"level": "category"}),
        "pandas on arrow": pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
        "polars": polars,
        "pyarrow": pa.table(columns),
        "dicts": rows,
        "a frame's own dicts": frame.to_dict("records"),
        "csv.DictReader": list(csv.DictReader(io.StringIO(text))),
        "pd.read_csv": pd.read_csv(folder / "table.csv", dtype={"level": str}),
        "read_table": f.io.read_table(folder / "table.csv", label=None, gaps=True)[0],
    }


def test_every_container_gives_the_same_model(tmp_path):
    columns, targets = every_kind_of_column(0)
    containers = in_each_container(columns, tmp_path)
    models = {}
    for name, points in containers.items():
        with pytest.warns(UserWarning, match=r"\['id'\] differ in nearly every row") as caught:
            models[name] = f.automatic(f.svr, folds=2)(points, targets)
        assert len(caught) == 1, name
    expected = models["dicts"].predict(containers["dicts"])
    for name, model in models.items():
        assert model.kernel == models["dicts"].kernel, name
        f.save(model, tmp_path / "model")
        loaded = f.load(tmp_path / "model")
        for other, points in containers.items():
            np.testing.assert_allclose(loaded.predict(points), expected, atol=1e-9, err_msg=other)


def test_hotel_prices_follow_their_dates(data):
    frame = pd.read_csv(data("business/hotel_dates.csv.gz"))
    prices = frame.pop("avg_price_per_room")
    with warnings.catch_warnings(action="ignore"):
        model = f.automatic(f.svr)(frame[:5000], prices[:5000])
    assert f.r_squared(prices[5000:], model.predict(frame[5000:])) >= 0.94
