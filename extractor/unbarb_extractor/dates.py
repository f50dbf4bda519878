"""Read a date in any spelling that leaves no doubt."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Literal

DateOrder = Literal["dmy", "mdy"]

_LONGEST = 80
_UNIX_TIME = re.compile(r"(\d{9,10})(?:\.(\d*))?|(1\d{9})(\d{3}|\d{6}|\d{9})(?:\.\d*)?")
_YEAR_FIRST = re.compile(r"\d{4}\D")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})?")
# dateutil reads "UTC+2" as POSIX does, with the sign reversed. JavaScript adds the zone's name.
_AROUND_OFFSET = re.compile(r"(?:UTC|GMT) ?(?=[+-]\d)|\(\D*\)$")
_ZONE_HOURS = {
    "UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9,
    "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
_UNLIKE_DAYS = (datetime(2000, 1, 1), datetime(2004, 3, 2))


def as_time(value: object, order: DateOrder | None = None) -> datetime | None:
    """None for what is no whole date, or is two, as "01/02/2024" is without an `order`."""
    text = str(value).strip()
    if len(text) > _LONGEST:
        return None
    if unix := _UNIX_TIME.fullmatch(text):
        seconds, fraction = unix[1] or unix[3], unix[2] or unix[4] or ""
        microseconds = int(fraction.ljust(6, "0")[:6])
        return datetime.fromtimestamp(int(seconds), UTC) + timedelta(microseconds=microseconds)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    return None if text.isdigit() else _parse(text, order)


def order_shown_by(value: object) -> DateOrder | None:
    """The order that a date such as "31/01/2024" proves for the rest of its column."""
    parts = _YEAR_LAST.match(str(value).strip())
    if not parts or not parts[4] or (int(parts[1]) > 12) == (int(parts[3]) > 12):
        return None
    return "dmy" if int(parts[1]) > 12 else "mdy"


@lru_cache(maxsize=1024)
def _parse(text: str, order: DateOrder | None) -> datetime | None:
    """Read it twice, with other assumptions each time. What it leaves open comes out unlike."""
    from dateutil import parser  # `--help` imports this module

    numeric = _YEAR_LAST.match(text)
    if _YEAR_FIRST.match(text):
        order = "mdy"  # which is dateutil's way to say year, month, day
    elif numeric and numeric[2] == "." and not order:
        order = "dmy"  # no country that writes dots puts the month first
    year_may_lead = bool(numeric and not order)
    text = _AROUND_OFFSET.sub("", text)
    try:
        one, other = (
            parser.parse(
                text,
                default=_UNLIKE_DAYS[second],
                dayfirst=order == "dmy" if order else second,
                yearfirst=second and year_may_lead,
                tzinfos=_offset,
            )
            for second in (False, True)
        )
        return one if one.isoformat() == other.isoformat() else None
    except (ValueError, ArithmeticError, LookupError):
        return None


def _offset(zone: str | None, seconds: int | None) -> int | None:
    """Raises KeyError for a name such as IST, which several zones share."""
    return _ZONE_HOURS[zone] * 3600 if zone and seconds is None else seconds
