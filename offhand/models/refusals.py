"""Read an endpoint's refusal: what it complains of, and how long the model should rest."""

import email.utils
import re
import time
from collections.abc import Sequence

from offhand.core.errors import Unavailable
from offhand.core.loose_json import dig, parse_json
from offhand.core.wording import brief, without_keys
from offhand.models.transport import Response

_PLACES_OF_COMPLAINT: list[tuple[str | int, ...]] = [
    ("error", "message"),
    ("error",),
    ("message",),
    ("detail",),
    (0, "error", "message"),
    ("choices", 0, "error", "message"),
]
_UNSUPPORTED = re.compile(r"unsupported|not support|unrecogni[sz]ed|unknown|not (allowed|permitted)|range|too large")
_OVERFLOW = re.compile(r"context.?(window|length|size)\w*.{0,40}(exceed|is \d)|exceed.{0,40}context|too long", re.I)
_UNKNOWN_MODEL = re.compile("Invalid model name|no healthy deployments")


class Overflow(Unavailable):
    """The input is beyond the model's window."""


def refused_fields(response: Response, fields: Sequence[str]) -> list[str]:
    """Those of a request's optional fields that the endpoint says it does not take."""
    if response.status not in (400, 422):
        return []
    complaint = _complaint(response).lower()
    if not _UNSUPPORTED.search(complaint):
        return []
    return [name for name in fields if name in complaint]


def failure(response: Response) -> Unavailable:
    status = response.status
    complaint = _complaint(response)
    message = f"HTTP {status}: {brief(without_keys(complaint[:3000]))}"
    if 300 <= status < 400:
        return Unavailable(f"HTTP {status}: redirects are not followed; set DELEGATE_BASE_URL to the final address")
    if "No connected db" in complaint:
        return Unavailable("the proxy refused the key; check DELEGATE_API_KEY", whole_provider=True)
    if status in (401, 402) or "Missing credentials" in complaint:
        return Unavailable(f"{message} (check the key and its balance)", cooldown=300, whole_provider=True)
    if status == 429:
        return Unavailable(message, cooldown=min(_retry_after(response), 86400))
    if _OVERFLOW.search(complaint):
        return Overflow(message)
    if status >= 500 or status == 404 or _UNKNOWN_MODEL.search(complaint):
        return Unavailable(message, cooldown=30)
    return Unavailable(message)


def _complaint(response: Response) -> str:
    data = parse_json(response.body)
    if data is None:
        page = response.body[:4000].decode(errors="replace")
        return re.sub(r"<[^<>]*>", " ", page)
    for place in _PLACES_OF_COMPLAINT:
        if complaint := dig(data, *place):
            return str(complaint)
    return "the reply held no answer"


def _retry_after(response: Response) -> float:
    """The header holds seconds or a date."""
    value = response.headers.get("retry-after") or response.headers.get("llm_provider-retry-after") or ""
    if re.fullmatch(r"\d+(\.\d+)?", value.strip()):
        return float(value)
    if moment := email.utils.parsedate_tz(value):
        return email.utils.mktime_tz(moment) - time.time()
    return 60
