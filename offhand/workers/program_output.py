"""Read what a command-line worker printed: values in its JSON, and why it failed."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from offhand.core.loose_json import parse_json

QUOTA_COOLDOWN = 1800  # When no reset time is stated.
_LONGEST_COOLDOWN = 32 * 86400  # Monthly plans exist; anything longer is a misreading.
_QUOTA = (
    r"\b(hit|reached|exceeded|exhausted|out of) (your |the )?([\w-]+ ){0,3}(limit|quota|credits)\b",
    r"\b(usage|rate|weekly|daily|session)[ _-]limit\w* (\w+ ){0,2}(reached|exceeded|hit)\b",
    r"\bquota[ _](\w+ ){0,2}(reached|exceeded|exhausted)\b",
    r"insufficient[ _](balance|credits|quota)|credit balance is too low",
    r"^\W*(usage limit|(HTTP )?429\b)|\berror\W{0,3}(HTTP )?429\b",
)
# These also occur in talk about limits, so they count only once a run has failed. A line number is not a status.
_QUOTA_IF_FAILED = (
    r"(?<!line )(?<![\w./-])(?<!\w:)(429|402)(?![\w-]|\.\d)",
    r"(usage|rate)[ _-]?limit|\bquota\b|resource_exhausted|too many requests",
)
LOGIN = re.compile(
    r"(?<!line )(?<![\w./-])(?<!\w:)401\b|not (logged|signed) in|\b(log|sign) ?in\b|unauthori[sz]ed|authenticat"
    r"|\bauth\b|api[ _-]?key",
    re.I,
)
_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_SPAN = r"(\d+(?:\.\d+)?) ?(d|h|m|s)(?:ays?|ours?|rs?|inutes?|ins?|econds?|ecs?)?(?![a-z])"
_AGAIN = r"(?:again|resets?|retry)"
_MOMENT = re.compile(
    rf"{_AGAIN} (?:at |on )?(?:(?P<month>[a-z]{{3}})[a-z]* (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?:\d{{4}},? )?(?:at )?)?"
    r"(?P<hour>\d\d?)(?=:\d\d| ?[ap]m)(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)?",
    re.I,
)


def events(text: str) -> list[Any]:
    """Return the JSON values in a stream: one document, an array of them or one to a line, after any warnings."""
    opening_line = re.search(r"^[{\[]\s*$", text, re.M)
    start = opening_line.start() if opening_line else 0
    whole = parse_json(text[start:])
    if whole is None:
        lines = map(parse_json, text.split("\n"))
        return [event for event in lines if isinstance(event, dict)]
    return whole if isinstance(whole, list) else [whole]


def pick(printed: Iterable[Any], selectors: Sequence[str]) -> Iterator[Any]:
    """Yield the values that selectors such as `a.*.c` or `a.b if c=text` name, in the order of printing."""
    for event in printed:
        for selector in selectors:
            path, _, condition = selector.partition(" if ")
            if not condition or _holds(condition, event):
                yield from _follow(event, path)


def _holds(condition: str, event: Any) -> bool:
    path, _, wanted = condition.partition("=")
    return any(str(value).lower() == wanted.lower() for value in _follow(event, path))


def _follow(event: Any, path: str) -> list[Any]:
    values = [event]
    for step in path.split("."):
        tables = [value for value in values if isinstance(value, dict)]
        values = [value for table in tables for name, value in table.items() if step in (name, "*")]
    return [value for value in values if value is not None]


def quota_line(text: str, own_patterns: Sequence[str], failed: bool) -> str | None:
    """Return the first line that reports a spent quota."""
    patterns = [*own_patterns, *_QUOTA]
    if failed:
        patterns += _QUOTA_IF_FAILED
    for pattern in patterns:
        for line in text.splitlines():
            if re.search(pattern, line, re.I):
                return line
    return None


def seconds_to_reset(text: str, now: float | None = None) -> float:
    """Return the seconds until the reset time that a quota message states, or else the default cooldown."""
    now = time.time() if now is None else now
    seconds = 0.0
    if stamp := re.search(r"(?:resets?_?at\W{1,3}|\|)(\d{10})\b", text, re.I):
        seconds = int(stamp[1]) - now
    elif span := re.search(rf"{_AGAIN}[ -](?:in|after):? ((?:{_SPAN}[, ]*(?:and )?)+)", text, re.I):
        for count, unit in re.findall(_SPAN, span[1].lower()):
            seconds += float(count) * _UNITS[unit]
    else:
        with suppress(ValueError, OSError):
            seconds = _stated_moment(text, now) - now
    return seconds if 0 < seconds <= _LONGEST_COOLDOWN else QUOTA_COOLDOWN


def _stated_moment(text: str, now: float) -> float:
    """Return the date or the time of day that a message states, as a timestamp, or else `now`."""
    if iso := re.search(rf"{_AGAIN} (?:at |on )?(\d{{4}}-\d\d-\d\d[T ][\d:.]*\d(?:Z|[+-][\d:]*\d)?)", text, re.I):
        return datetime.fromisoformat(iso[1]).timestamp()
    said = _MOMENT.search(text)
    if not said:
        return now
    today = datetime.fromtimestamp(now)  # The program formatted the time on this machine, so in its zone.
    hour = int(said["hour"])
    if said["half"]:
        hour = hour % 12 + (12 if said["half"].lower() == "pm" else 0)
    # The end of the stated minute, since the seconds are not shown.
    moment = today.replace(hour=hour, minute=int(said["minute"] or 0), second=59)
    if said["month"]:
        month = datetime.strptime(said["month"], "%b").month
        year = today.year + 1 if month < today.month else today.year
        moment = moment.replace(year=year, month=month, day=int(said["day"]))
    elif moment < today:
        moment += timedelta(days=1)
    return moment.timestamp()
