"""The one client: it knows the endpoint's models, paces requests, and sends one again after a passing error."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from offhand.core.call import Billing, Call, Tokens
from offhand.core.config import ALIASES, Settings
from offhand.core.errors import Unavailable
from offhand.core.loose_json import dig, parse_json
from offhand.core.request import Tool
from offhand.models import costs, servers
from offhand.models.chat_request import ChatRequest, Message, Schema, prompt_text
from offhand.models.completion import Completion, completion_of, was_cut_off
from offhand.models.context_window import ContextWindow
from offhand.models.deployments import host_of
from offhand.models.endpoint import Endpoint
from offhand.models.listing import Listing, fetch_listing
from offhand.models.model import Model
from offhand.models.pacing import Pace
from offhand.models.refusals import BadRequest, Busy, Overflow, PassingError, error_in
from offhand.models.vendors import Fields

DEFAULT_ROOM = 8192  # Tokens for an answer.
LISTING_LIFE = 60  # Seconds.
RESEND_PAUSES = (1, 2, 4, 8)  # Seconds.
THINKING_ALIAS = "mimo"  # The router sends it the tasks that need reasoning.


class ModelClient:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.endpoint = Endpoint(settings)
        self._listing: Listing | None = None
        self._listed_at = 0.0
        # Each of these is by model.
        self._paces: dict[str, Pace] = defaultdict(Pace)
        self._windows: dict[str, ContextWindow] = defaultdict(ContextWindow)
        self._refused_fields: dict[str, set[str]] = defaultdict(set)

    async def listing(self, max_age: float = LISTING_LIFE) -> Listing:
        """Return what the endpoint serves."""
        if not self._listing or self._listing.is_loading or time.monotonic() - self._listed_at >= max_age:
            self._listing = await fetch_listing(self.endpoint)
            self._listed_at = time.monotonic()
        return self._listing

    async def destinations(self) -> set[str]:
        """Return everywhere that a prompt can end up. It is asked afresh, because consent rests on it."""
        listing = await self.listing(max_age=0)
        hosts = {host for model in listing.models.values() for host in model.hosts}
        return hosts or {host_of(self.settings.url)}

    async def loaded(self, model: Model) -> Model:
        """Return the model with its real window, which a server that loads on demand tells only once it has."""
        if not model.served or model.served.loaded:
            return model
        listing = await self.listing()
        served = listing.lookup(model.name).served
        if served and not served.loaded:
            await servers.load(served)
            listing = await self.listing(max_age=0)
        return listing.lookup(model.name)

    async def complete(
        self,
        call: Call,
        model: Model,
        messages: Sequence[Message],
        tools: Sequence[Schema] = (),
        room: int = DEFAULT_ROOM,
        **optional: Any,
    ) -> Completion:
        """Return the model's whole answer or its tool calls, and charge the call for every request that it took.

        A prompt beyond the window raises Overflow. `room` is a guess at the answer's tokens, and `optional` has fields
        that the endpoint may refuse.
        """
        request = self._request(call, await self.loaded(model), messages, tools, room, optional)
        pace = self._paces[model.real]
        # A first request loses nothing by moving down the chain. A conversation under way would lose all its turns.
        is_under_way = any(message["role"] == "assistant" for message in messages)
        pauses = list(RESEND_PAUSES) if is_under_way else []
        is_last_worker = model.real in call.last_workers
        deadline = call.clock() + self._seconds_for(request)
        while True:
            try:
                choice = await self._send(call, request, may_wait=is_under_way or is_last_worker)
                is_cut_off = was_cut_off(choice)
                if not (is_cut_off and request.widen()):
                    return completion_of(request, choice["message"], is_cut_off)
            except BadRequest as refusal:
                request.leave_out(refusal)
            except Overflow as overflow:
                request.narrow(overflow)
            except Busy as refusal:
                is_brief = pace.slow_down(refusal, patience=self.settings.timeout)
                if not is_brief or not (pauses or is_last_worker):
                    raise
                pauses = pauses[1:]
            except PassingError:
                if not pauses or call.clock() + pauses[0] >= deadline:
                    raise
                call.budget.require(0)  # An empty answer is paid for.
                await asyncio.sleep(pauses.pop(0))

    def _request(
        self, call: Call, model: Model, messages: Sequence[Message], tools: Sequence[Schema], room: int, fields: Fields
    ) -> ChatRequest:
        if tools and model.served and model.served.tools is False:
            raise Unavailable(f"{model.served.product.name} says that this model cannot use tools; choose one that can")
        # A hosted model that is asked for by its own name is left as the user set it up.
        is_ours_to_set = model.name in ALIASES or model.served
        if call.request.tool is Tool.DELEGATE and is_ours_to_set and model.name != THINKING_ALIAS:
            fields |= model.thinking_off
        # Anthropic caches only on request. Writing to its cache costs more, so that pays only in a tool loop.
        if tools and "anthropic/" in model.real:
            fields["cache_control"] = {"type": "ephemeral"}
        prompt = prompt_text(messages, tools)
        size = self._windows[model.real].admit(model, prompt)
        refused = self._refused_fields[model.id]
        return ChatRequest(model, messages, tools, fields, refused, prompt, size, call.request.max_tokens, room)

    async def _send(self, call: Call, request: ChatRequest, may_wait: bool) -> Fields:
        """Send the request once, in its turn, and return the reply's first choice."""
        model = request.model
        pace = self._paces[model.real]
        queued = time.monotonic()
        async with pace.slot(model):
            while may_wait and pace.resume_at > time.monotonic():
                call.activity = f"waiting for {model.name}'s limit to pass"
                await asyncio.sleep(pace.resume_at - time.monotonic())
            started = time.monotonic()
            call.waited += started - queued
            seconds = self._seconds_for(request)
            try:
                response = await self.endpoint.send("chat/completions", request.body(), seconds)
            except (OSError, asyncio.CancelledError) as error:
                _charge(call, model, Tokens(), None, started)  # It may be billed, at a price that we never learn.
                if isinstance(error, TimeoutError):
                    raise Unavailable(f"no answer within {seconds:g} s (DELEGATE_TIMEOUT)", cooldown=30) from None
                if isinstance(error, OSError):
                    raise PassingError(f"the connection failed: {error}", cooldown=15) from None
                raise
        data = parse_json(response.body)
        choice: Fields = dig(data, "choices", 0)
        is_answer = response.status == 200 and isinstance(dig(choice, "message"), dict)
        usage = dig(data, "usage")
        used = costs.tokens_used(usage)
        if is_answer or usage:
            _charge(call, model, used, costs.reported_cost(response, usage), started)
        if not is_answer or choice.get("error"):
            raise error_in(response, model.window, model.other_region)
        pace.note_answer(used, time.monotonic() - started)
        self._windows[model.real].require_whole(model, request.prompt, used)
        return choice

    def _seconds_for(self, request: ChatRequest) -> float:
        pace = self._paces[request.model.real]
        return pace.seconds_for(self.settings, request.model, request.prompt_tokens, request.room)


def client_of(call: Call) -> ModelClient:
    """Return the client for a call's settings. Calls that share `model_clients`, as a server's do, share it."""
    kept: list[ModelClient] = call.model_clients
    for client in kept:
        if client.settings == call.settings:
            return client
    kept.append(ModelClient(call.settings))
    return kept[-1]


def _charge(call: Call, model: Model, used: Tokens, usd: float | None, started: float) -> None:
    """Count a request against the call, at the model's rates where the endpoint reported no cost."""
    if usd is None and model.rates and any(used):
        usd = model.rates.price(*used)
    billing = Billing.LOCAL if model.is_local and not usd else Billing.PAID
    call.count(model.name, billing, used, usd, time.monotonic() - started, model.known)
