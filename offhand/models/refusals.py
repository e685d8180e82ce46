"""Read an endpoint's refusal: what it complains of, and how long the model should rest."""

import email.utils
import re
import time
from collections.abc import Iterable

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
_UNSUPPORTED = re.compile(
    r"unsupported|not support|unrecogni[sz]ed|unknown|not (allowed|permitted|available)|range|too large|invalid|must be"
    r"|cannot be|mandatory|unavailable",
    re.I,
)
_THINKING_FIELDS = ("reasoning_effort", "thinking", "enable_thinking", "extra_body", "chat_template_kwargs")
_OVERFLOW = re.compile(
    r"context.?(window|length|size)\w*.{0,40}(exceed|is (only )?\d)|(exceed|longer than|greater than).{0,40}context"
    r"|too long|max_model_len|`inputs` tokens \+|tokens exceeds the maximum",
    re.I,
)
_STATED_WINDOW = re.compile(
    r"(?:context.?(?:window|length|size|limit)(?: is| of)?(?: only)?|max_model_len|must be <=)[ (:=]{1,3}(\d{3,})", re.I
)
_UNKNOWN_MODEL = re.compile("Invalid model name|no healthy deployments")
_EMPTY_BALANCE = re.compile(
    r"insufficient[ _](balance|quota|credit|fund)|exceeded[ _](your )?current[ _]quota|balance is"
    r'|recharge|suspended|余额不足|"code\W{1,6}1113\b',
    re.I,
)
_STATED_DELAY = re.compile(r"(?:retry|try again) (?:in|after) (?:(\d+)m(?!s))?(\d+(?:\.\d+)?) ?(ms|s)", re.I)
_PASSING = re.compile("loading|overloaded|busy|in_flight_budget", re.I)


class Overflow(Unavailable):
    """The request is beyond the model's window."""

    def __init__(self, message: str, refused: bool = False, window: int = 0) -> None:
        super().__init__(message)
        self.refused = refused  # By the endpoint, which may have counted the room for the answer too.
        self.window = window  # As the refusal states it.


class Busy(Unavailable):
    """A rate limit or a model that is loading: the same request will work later."""

    def __init__(self, message: str, retry_after: float | None, cooldown: float) -> None:
        super().__init__(message, cooldown=cooldown if retry_after is None else min(retry_after, 86400))
        self.retry_after = retry_after
        self.is_brief = False  # Whether it is worth waiting out.


class BadRequest(Unavailable):
    def __init__(self, message: str, complaint: str) -> None:
        super().__init__(message)
        self._complaint = complaint

    def blames(self, fields: Iterable[str]) -> set[str]:
        """Those of the request's fields that the endpoint says it does not take."""
        if not _UNSUPPORTED.search(self._complaint):
            return set()
        named = set(re.findall(r"\w+", self._complaint.lower()))
        if not named.isdisjoint(("thinking", "reasoning", *_THINKING_FIELDS)):
            named.update(_THINKING_FIELDS)
        if not named.isdisjoint(("json", "json_object")):
            named.add("response_format")
        return named.intersection(fields)


def failure(response: Response, other_region: str = "") -> Unavailable:
    status = response.status
    complaint = _complaint(response)
    whole = response.body[:8000].decode(errors="replace")  # Codes stand beside the message.
    message = f"HTTP {status}: {brief(without_keys(complaint[:3000]))}"
    delay = _retry_after(response, complaint)
    if 300 <= status < 400:
        return Unavailable(f"HTTP {status}: redirects are not followed; set DELEGATE_BASE_URL to the final address")
    if "No connected db" in complaint:
        return Unavailable("the proxy refused the key; check DELEGATE_API_KEY", whole_provider=True)
    is_broke = _is_out_of_money(status, complaint, whole)
    if not is_broke:
        if status == 429:
            return Busy(message, delay, cooldown=60)
        if status in (402, 503, 529) and (delay is not None or _PASSING.search(whole)):
            return Busy(message, delay, cooldown=30)
    if is_broke or status in (401, 402) or "Missing credentials" in complaint:
        advice = f"{message} (check the key and its balance). {other_region}".removesuffix(". ")
        return Unavailable(advice, cooldown=300, whole_provider=True)
    if _OVERFLOW.search(complaint):
        stated = _STATED_WINDOW.search(complaint)
        return Overflow(message, refused=True, window=int(stated[1]) if stated else 0)
    if status >= 500 or status == 404 or _UNKNOWN_MODEL.search(complaint):
        return Unavailable(message, cooldown=30)
    if status in (400, 422):
        return BadRequest(message, complaint)
    return Unavailable(message)


def _is_out_of_money(status: int, complaint: str, whole: str) -> bool:
    if status not in (402, 403, 429):  # Other refusals may quote the request.
        return "credit balance is too low" in complaint  # Anthropic's comes as a 400.
    # Gemini's limit for a minute, and OpenRouter's for requests in flight, are worded like an empty balance.
    is_passing = _STATED_DELAY.search(complaint) or "in_flight_budget" in whole
    return bool(_EMPTY_BALANCE.search(whole)) and not is_passing


def _complaint(response: Response) -> str:
    data = parse_json(response.body)
    if data is None:
        page = response.body[:4000].decode(errors="replace")
        return re.sub(r"<[^<>]*>", " ", page)
    for place in _PLACES_OF_COMPLAINT:
        if complaint := dig(data, *place):
            return str(complaint)
    return "the reply held no answer"


def _retry_after(response: Response, complaint: str) -> float | None:
    """The header holds seconds or a date. Some providers say it only in words."""
    value = response.headers.get("retry-after") or response.headers.get("llm_provider-retry-after") or ""
    if re.fullmatch(r"\d+(\.\d+)?", value.strip()):
        return float(value)
    if moment := email.utils.parsedate_tz(value):
        return email.utils.mktime_tz(moment) - time.time()
    if stated := _STATED_DELAY.search(complaint):
        seconds = float(stated[2]) / 1000 if stated[3] == "ms" else float(stated[2])
        return int(stated[1] or 0) * 60 + seconds
    return None
