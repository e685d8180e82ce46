"""Get one reply from a model: wait for its turn, sit out a passing limit, and count the cost."""

import asyncio
import time
from typing import Any

from offhand.core.call import Call, Tokens
from offhand.core.errors import Unavailable
from offhand.core.loose_json import dig, parse_json
from offhand.models import costs, endpoint, pacing, refusals
from offhand.models.model import Model
from offhand.models.pacing import Pace
from offhand.models.refusals import Busy
from offhand.models.transport import Response

Body = dict[str, Any]


async def exchange(call: Call, model: Model, body: Body, seconds: float) -> tuple[Body, Tokens]:
    """The reply's first choice, and what it used. The deadline runs only once the request has left."""
    pace = pacing.pace_of(call.settings, model)
    may_wait = pacing.may_wait.get()
    while True:
        queued = time.monotonic()
        async with pace.turn():
            while may_wait and pace.resume_at > time.monotonic():
                call.activity = f"waiting for {model.name}'s limit to pass"
                await asyncio.sleep(pace.resume_at - time.monotonic())
            call.waited += time.monotonic() - queued
            try:
                return await _once(call, model, body, seconds, pace)
            except Busy as refusal:
                refusal.is_brief = pace.note_refusal(refusal.retry_after, patience=call.settings.timeout)
                if not (may_wait and refusal.is_brief):
                    raise


async def _once(call: Call, model: Model, body: Body, seconds: float, pace: Pace) -> tuple[Body, Tokens]:
    started = time.monotonic()
    response = await _post(call, model, body, seconds)
    took = time.monotonic() - started
    data = parse_json(response.body)
    choice = dig(data, "choices", 0)
    usage = dig(data, "usage")
    answered = response.status == 200 and isinstance(dig(choice, "message"), dict)
    if answered or usage:
        costs.count_reply(call, model, response, usage, took)
    if not answered or choice.get("error"):
        raise refusals.failure(response, model.other_region)
    used = costs.tokens_used(usage)
    pace.note_answer(used, took)
    return dict(choice), used


async def _post(call: Call, model: Model, body: Body, seconds: float) -> Response:
    started = time.monotonic()
    try:
        return await endpoint.send(call.settings, "chat/completions", body, seconds)
    except (OSError, asyncio.CancelledError) as error:
        costs.count_unanswered(call, model, time.monotonic() - started)
        if isinstance(error, TimeoutError):
            raise Unavailable(f"no answer within {seconds:g} s (DELEGATE_TIMEOUT)", cooldown=30) from None
        if isinstance(error, OSError):
            raise Unavailable(f"the connection failed: {error}", cooldown=15) from None
        raise
