"""Dates in their common spellings, and in any time zone."""

import numpy as np
import pandas as pd
import pytest

import fsvm as f
from fsvm.kernels.features.times import day_comes_first, read_days

DAYS = pd.date_range("1995-03-02", periods=40, freq="293D")


def days_in(texts):
    cells = np.array(list(texts), object)
    return read_days(cells, day_comes_first(cells)).instants


@pytest.mark.parametrize(
    "form",
    [
        *["%d/%m/%Y", "%m-%d-%Y %H:%M", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%d-%b-%y", "%d%b%Y"],
        *["%B %d, %Y", "%a, %d %b %Y 08:30:00 GMT", "%Y-%m-%dT17:00:00+0530", "%Y/%m", "%b %Y"],
        *["%b-%y", "%Y-%b-%d"],
    ],
)
def test_each_format_is_read_as_pandas_reads_it(form):
    texts = DAYS.strftime(form)
    known = form.replace("17:00:00+0530", "%H:%M:%S%z").replace("08:30:00", "%H:%M:%S")
    expected = pd.to_datetime(texts, format=known, utc=True) - pd.Timestamp(0, tz="UTC")
    np.testing.assert_allclose(days_in(texts), expected / pd.Timedelta(days=1), rtol=1e-12)


@pytest.mark.parametrize("frequency", "DWMQY")
def test_a_period_stands_for_its_first_day(frequency):
    periods = DAYS.to_period(frequency)
    np.testing.assert_array_equal(days_in(periods), days_in(periods.start_time))


def test_a_short_year_that_may_come_first_is_refused():
    with pytest.raises(ValueError, match="which number is the day"):
        days_in(pd.date_range("2021-01-01", periods=99, freq="9D").strftime("%y/%m/%d"))


def evenings(zone):
    when = pd.date_range("2023-01-01", periods=120, freq="71h", tz=zone)
    return pd.DataFrame({"when": when}), when.hour >= 17


LEARN = f.svc(f.radial_bias(1.0).on(f.with_calendar("when")))


@pytest.mark.parametrize("trained_in", ["Australia/Sydney", "UTC", "Asia/Kolkata"])
def test_later_rows_are_taken_to_the_zone_of_training(trained_in, tmp_path):
    frame, labels = evenings(trained_in)
    f.save(LEARN(frame, labels), tmp_path / "model")
    model = f.load(tmp_path / "model")
    moved = frame.assign(when=frame.when.dt.tz_convert("America/Denver"))
    for later in moved, moved.astype(str):
        np.testing.assert_allclose(model.decision(later), model.decision(frame), atol=1e-9)


def test_summer_time_in_text_keeps_the_clock_on_the_wall():
    frame, labels = evenings("Europe/Lisbon")
    model = LEARN(frame.astype(str), labels)
    assert "zone='+00:00 +01:00'" in repr(model.kernel)
    np.testing.assert_allclose(model.decision(frame), LEARN(frame, labels).decision(frame))


def test_rows_from_many_places_keep_their_own_clocks():
    rows = [{"when": f"2023-05-{day:02} 09:00+0{day % 9}:00"} for day in range(1, 21)]
    assert "zone" not in repr(LEARN(rows, [0, 1] * 10).kernel)


def test_an_unknown_zone_is_refused():
    with pytest.raises(ValueError, match="'Atlantis' is no time zone"):
        f.with_calendar("when", zone="Atlantis")


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("20230306T081507", "2023-03-06 08:15:07"),
        ("06/Mar/2023:08:15:07 +0100", "2023-03-06 07:15:07"),
        ("2023-W10", "2023-03-06"),
        ("50:10:05", "2 days 02:10:05"),
        ("73:20", "3 days 01:20:00"),
    ],
)
def test_the_spellings_of_logs_and_stopwatches(text, plain):
    first, second = read_days(np.array([text, plain], object)).instants
    assert first == second
