"""What a column is taken to hold, and what its text is read as."""

import numpy as np
import pytest

from fsvm.tables.amounts import notation_of, read_amounts
from fsvm.tables.kinds import Kind, kind_of, numbers_the_rows

VALUES = np.random.default_rng(3).uniform(-3000, 90000, 60).round(2)
WHOLE = np.abs(VALUES).astype(int)


def column(cells):
    return np.array(list(cells), object)


def continental(text):
    return text.translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize(
    ("write", "values"),
    [
        ("£{:,.2f}".format, VALUES),
        ("CHF {:.2f}".format, VALUES),
        (lambda x: f"(${-x:,.2f})" if x < 0 else f"${x:,.2f}", VALUES),
        (lambda x: continental(f"{x:,.2f}\xa0€"), VALUES),
        (lambda x: continental(f"{x:,} €"), np.append(WHOLE, 950)),
        (lambda x: f"{x:,}".replace(",", "'"), WHOLE),
        ("{} m2".format, WHOLE),
        ("{}°C".format, VALUES),
        (lambda x: "1 year" if x == 1 else f"{x} years", np.arange(1, 5)),
        (lambda x: f"{x} mg" if x else "0", np.arange(5)),
    ],
)
def test_amounts_are_read_as_they_were_written(write, values):
    cells = column([*map(write, values), "", None])
    assert kind_of(cells) is Kind.WRITTEN_AMOUNTS
    read = read_amounts(cells, notation_of(cells[:-2]), "x")
    np.testing.assert_array_equal(read, [*values, np.nan, np.nan])


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([f"store {n % 15}" for n in WHOLE], Kind.LEVELS),
        ([f"Q{n % 4}" for n in WHOLE], Kind.LEVELS),
        ([f"{n % 20}{'ABCD'[n % 4]}" for n in WHOLE], Kind.LEVELS),
        ([f"{n % 30:03}" for n in WHOLE], Kind.LEVELS),
        ([*map(str, range(400, 430)), "V1", "V2", "V3", "E8"] * 9, Kind.LEVELS),
        ([f"{4000 + n % 5}-{1 + n % 3}" for n in WHOLE], Kind.LEVELS),
        (["1", "2", "3+"] * 20, Kind.LEVELS),
        (["1/2/2020", "3/4/2020"] * 20, Kind.LEVELS),
        ([f"3.{n % 5}.{10 + n % 3}" for n in WHOLE], Kind.LEVELS),
        ([f"user{n}" for n in WHOLE], Kind.IDS),
        ([f"#{n}" for n in [*WHOLE, *WHOLE[:4]]], Kind.IDS),
        ([f"{n}@mail.example" for n in WHOLE], Kind.IDS),
        ([f"555 {100 + n} 123" for n in range(60)], Kind.IDS),
        ([4000_1234_0000_0000 + 977 * int(n) for n in WHOLE], Kind.IDS),
        ([1700_000_000_000_000 + 977 * int(n) for n in WHOLE], Kind.AMOUNTS),
        (["012", *map(str, WHOLE)], Kind.AMOUNTS),
        (["about 1999", *map(str, range(1950, 2010))], Kind.WRITTEN_AMOUNTS),
        (["soon", *(f"{1950 + n}-05-06" for n in range(60))], Kind.TIMES),
    ],
)
def test_codes_are_no_amounts_and_one_odd_cell_changes_no_kind(cells, kind):
    assert kind_of(column(cells)) is kind


@pytest.mark.parametrize("odd", ["heavy", "40 lb", "40", "> 99 kg"])
def test_an_odd_cell_is_named(odd):
    cells = column([f"{n} kg" for n in WHOLE] + [odd])
    with pytest.raises(ValueError, match=f"'mass' holds .* row 60 has '{odd}'"):
        read_amounts(cells, notation_of(cells), "mass")


def test_serial_numbers_may_have_a_few_repeats():
    assert numbers_the_rows(np.append(np.arange(80.0), [3, 4]))
    assert not numbers_the_rows(np.random.default_rng(0).integers(0, 150, 82))


@pytest.mark.parametrize(
    "form", ["RM {}", "about {}", "CHF {}.-", "{},-", "{} mL/min/1.73m2", "{}/100000", "x{}.0"]
)
def test_any_text_that_all_the_numbers_share_is_their_unit(form):
    cells = column(map(form.format, WHOLE))
    assert kind_of(cells) is Kind.WRITTEN_AMOUNTS
    np.testing.assert_array_equal(read_amounts(cells, notation_of(cells), "x"), WHOLE)


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([f"a{n}@b.example" if n % 2 else "withheld" for n in range(90)], Kind.IDS),
        ([f"a{n}@b.example" for n in range(40)] * 2, Kind.IDS),
        ([f"a{n}@b.example" for n in range(40)] * 4, Kind.LEVELS),
        ([f"Patient {n}" for n in range(60)], Kind.IDS),
        ([f"INV {n:07}" for n in WHOLE], Kind.IDS),
        (["720p", "1080p", "2160p"] * 9, Kind.LEVELS),
        ([*map(str, range(1, 20)), "X", "Y"] * 5, Kind.LEVELS),
        (["1st", "2nd", "3rd", *(f"{n}th" for n in range(4, 16))] * 5, Kind.LEVELS),
        ([*map(str, range(1, 20))] * 5 + ["lost"], Kind.WRITTEN_AMOUNTS),
    ],
)
def test_how_often_values_recur_tells_ids_from_levels(cells, kind):
    assert kind_of(column(cells)) is kind


@pytest.mark.parametrize("later", ["870 km", 870])
def test_a_cell_that_shows_the_point_to_have_marked_thousands_is_refused(later):
    notation = notation_of(["1.300 km", "24.750 km"])
    assert read_amounts(column(["2.500 km", "0"]), notation, "x").tolist() == [2.5, 0]
    with pytest.raises(ValueError, match="decimals or thousands, but row 0"):
        read_amounts(column([later]), notation, "x")
