"""Turn an endpoint's refusal into an error that says what can be done about it."""

import re
from collections.abc import Iterable

from offhand.core.errors import Unavailable
from offhand.core.loose_json import dig, parse_json
from offhand.core.wording import brief, without_keys
from offhand.models.connections import Response

SHORTEST_DELAY = 0.2  # Seconds, however soon the provider asks us back.
_UNSUPPORTED = re.compile(
    r"unsupported|not support|unrecogni[sz]ed|unknown|not (allowed|permitted|available)|range|too large|invalid|must be"
    r"|cannot be|mandatory|unavailable",
    re.I,
)
_THINKING_FIELDS = ("reasoning_effort", "thinking", "enable_thinking", "extra_body", "chat_template_kwargs")
_OVERFLOW = re.compile(
    r"context.?(window|length|size)\w*.{0,40}(exceed|is (only )?\d)|(exceed|longer than|greater than).{0,40}context"
    r"|too long|max_model_len|`inputs` tokens \+|tokens exceeds? the|maximum context|reduce the length|token limit:"
    r"|range of input length|exceeds (max length|the maximum number of tokens)",
    re.I,
)
_STATED_WINDOW = re.compile(
    r"(?:context.?(?:window|length|size)|limit|max_model_len|must be <=|tokens allowed|tokens >|\[1,)"
    r"(?: is| of)?(?: only)?[ (:=]{1,3}(\d{3,})|(\d{3,}) maximum context",
    re.I,
)
_EMPTY_BALANCE = re.compile(
    r"insufficient[ _](balance|quota|credit|fund)|exceeded[ _](your )?current[ _]quota|balance is"
    r'|recharge|suspended|余额不足|"code\W{1,6}1113\b',
    re.I,
)
_STATED_DELAY = re.compile(r"(?:retry|try again) (?:in|after) (?:(\d+)m(?!s))?(\d+(?:\.\d+)?) ?(ms|s)", re.I)
_BUSY = re.compile("loading|overloaded|busy|in_flight_budget", re.I)


class Overflow(Unavailable):
    """The prompt is beyond the model's context window."""

    def __init__(self, message: str, window: int, refused: bool = False) -> None:
        super().__init__(message)
        self.window = window  # In tokens; 0 where neither the refusal nor the endpoint's list says.
        self.refused = refused  # By the endpoint, which may have counted the room for the answer too.


class PassingError(Unavailable):
    """The same request may well work if it is sent again."""


class Busy(PassingError):
    """A rate limit, or a server that is loading or full."""

    def __init__(self, message: str, retry_after: float, cooldown: float, slows_for: float = 60) -> None:
        super().__init__(message, cooldown=min(retry_after, 86400) or cooldown)
        self.retry_after = retry_after  # 0 where the provider does not say.
        self.slows_for = slows_for  # The seconds for which fewer requests go at once.


class BadRequest(Unavailable):
    def __init__(self, message: str, complaint: str) -> None:
        super().__init__(message)
        self._complaint = complaint

    def blames(self, fields: Iterable[str]) -> set[str]:
        """Return those of the request's fields that the endpoint says it does not take."""
        if not _UNSUPPORTED.search(self._complaint):
            return set()
        named = set(re.findall(r"\w+", self._complaint.lower()))
        if not named.isdisjoint(("reasoning", *_THINKING_FIELDS)):
            named.update(_THINKING_FIELDS)
        if not named.isdisjoint(("json", "json_object")):
            named.add("response_format")
        return named.intersection(fields)


def error_in(response: Response, window: int, other_region: str) -> Unavailable:
    """Return the error that a reply without an answer stands for, given the model's listed window."""
    status = response.status
    whole = response.body[:8000].decode(errors="replace")  # Codes stand beside the message.
    complaint = _complaint(response.body, whole)
    message = f"HTTP {status}: {brief(without_keys(complaint[:3000]))}"
    delay = _retry_after(response, complaint)
    if 300 <= status < 400:
        return Unavailable(f"HTTP {status}: redirects are not followed; set DELEGATE_BASE_URL to the final address")
    if "No connected db" in complaint:
        return Unavailable("the proxy refused the key; check DELEGATE_API_KEY", whole_provider=True)
    if "Context size has been exceeded" in complaint:
        # Without -np, llama.cpp's slots share one window, though each reports all of it. That does not pass soon.
        return Busy(message, delay, cooldown=30, slows_for=3600)
    is_broke = _is_out_of_money(status, complaint, whole)
    is_busy = status == 429 or (status in (402, 503, 529) and (delay or _BUSY.search(whole)))
    if is_busy and not is_broke:
        return Busy(message, delay, cooldown=60)
    if is_broke or status in (401, 402) or "Missing credentials" in complaint:
        advice = f"{message} (check the key and its balance). {other_region}".removesuffix(". ")
        return Unavailable(advice, cooldown=300, whole_provider=True)
    if _OVERFLOW.search(complaint):
        stated = _STATED_WINDOW.search(complaint)
        return Overflow(message, int(stated[1] or stated[2]) if stated else window, refused=True)
    if status == 404 or "Invalid model name" in complaint or "no healthy deployments" in complaint:
        return Unavailable(message, cooldown=30)
    if status >= 500 or status in (200, 408):  # A router such as OpenRouter reports its upstream's failure with 200.
        return PassingError(message, cooldown=30)
    return BadRequest(message, complaint)


def _is_out_of_money(status: int, complaint: str, whole: str) -> bool:
    if status not in (402, 403, 429):  # Other refusals may quote the request.
        return "credit balance is too low" in complaint  # Anthropic's comes as a 400.
    # Gemini's limit for a minute, and OpenRouter's for requests in flight, are worded like an empty balance.
    is_passing = _STATED_DELAY.search(complaint) or "in_flight_budget" in whole
    return bool(_EMPTY_BALANCE.search(whole)) and not is_passing


def _complaint(body: bytes, whole: str) -> str:
    """Return the words of a refusal, wherever its JSON or its page has them."""
    data = parse_json(body)
    if data is None:
        return re.sub(r"<[^<>]*>", " ", whole)
    error = dig(data, "error") or dig(data, 0, "error") or dig(data, "choices", 0, "error")
    words = dig(error, "message") or error or dig(data, "message") or dig(data, "detail")
    return str(words or "the reply held no answer")


def _retry_after(response: Response, complaint: str) -> float:
    """Return the seconds that the provider asks us to wait, in a header or in words, or else 0."""
    header = response.headers.get("retry-after") or response.headers.get("llm_provider-retry-after")
    stated = _STATED_DELAY.search(f"retry in {header}s. {complaint}")
    if not stated:
        return 0
    minutes, amount, unit = stated.groups(default="0")
    seconds = float(amount) / 1000 if unit == "ms" else float(amount)
    return max(int(minutes) * 60 + seconds, SHORTEST_DELAY)
