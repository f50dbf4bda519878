from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conftest import lines, unbarb
from unbarb_extractor.dates import as_time

DAY = datetime(2024, 1, 31)
TEN = datetime(2024, 1, 31, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *((day, DAY) for day in ("Jan 31, 2024", "31.01.2024", "1/31/2024", "31-Jan-24", 20240131)),
        ("2024/02/01", datetime(2024, 2, 1)),
        ("01.02.2024", datetime(2024, 2, 1)),
        ("2024-01-31 10:00:00 UTC", TEN),
        ("2024-01-31 12:00 UTC+2", TEN),
        ("Jan 31, 2024 5:00 AM EST", TEN),
        ("Wed Jan 31 2024 11:00:00 GMT+0100 (Central European Standard Time)", TEN),
        *((1706695200 * scale, TEN) for scale in (1, 1.0, 10**3, 10**6, 10**9)),
        *((unclear, None) for unclear in ("01/02/2024", "24/01/31", "Jan 31", "May 2024", "10:00")),
        *((other, None) for other in ("2024-01-31 10:00 IST", "45322", "", "may", None)),
    ],
)
def test_a_date_is_read_only_where_it_leaves_no_doubt(written, meant):
    assert as_time(written) == meant


@given(st.dates(datetime(1990, 1, 1).date(), DAY.date()), st.sampled_from("/-"))
def test_a_date_with_its_order_is_right_and_without_it_never_wrong(day, sign):
    for order, form in (("dmy", "%d/%m/%Y"), ("mdy", "%m/%d/%Y")):
        written = day.strftime(form.replace("/", sign))
        assert as_time(written, order).date() == day
        assert as_time(written) in (None, as_time(written, order))


def test_a_filter_that_lacks_its_column_says_so(tmp_path):
    (tmp_path / "a.csv").write_text("text,seen\nold,01/02/2024\nnew,01/03/2024\n")
    command = ("extract", tmp_path / "a.csv", "--since", "Feb 15, 2024")
    assert b"--date-column; the columns are 'seen'" in unbarb(*command, status=1).stderr
    kept = unbarb(*command, "--date-column", "seen", "--date-order", "dmy").stdout
    assert [post["text"] for post in lines(kept)] == ["new"]
