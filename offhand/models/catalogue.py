"""What the endpoint serves: each model's window, its price, and where its prompts go."""

import time
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from offhand.core.config import ALIASES, Rates, Settings
from offhand.core.errors import DelegateError
from offhand.core.loose_json import dig, is_amount, parse_json, whole_number
from offhand.core.names import LOCAL as LOCAL
from offhand.core.wording import brief
from offhand.models.endpoint import send
from offhand.models.transport import Response, is_loopback

UNKNOWN_WINDOW = 256_000
CHARACTERS_PER_TOKEN = 2.4  # Low, since logs and code take more tokens than prose.
OLLAMA_CLOUD = (":cloud", "-cloud")  # Ollama relays models with these endings to its own servers.
Entry = dict[str, Any]  # A row of /v1/models, or a deployment from LiteLLM's /model/info.


@dataclass(frozen=True)
class Model:
    name: str  # What a person calls it: the alias, where there is one.
    id: str  # What the endpoint calls it.
    real: str  # The provider's model. Aliases that share it fail together.
    provider: str
    hosts: frozenset[str] = frozenset()  # Where its prompts go.
    window: int = 0  # In tokens; 0 when unknown.
    max_output: int = 0
    rates: Rates | None = None
    known: bool = True  # False for a name that only the caller gave, which may be any text.

    @property
    def cheap_to_try(self) -> bool:
        return True

    @property
    def capacity(self) -> int:
        """Characters that one request can hold."""
        return int((self.window or UNKNOWN_WINDOW) * CHARACTERS_PER_TOKEN)


@dataclass(frozen=True)
class _Listing:
    fetched: float  # On the monotonic clock.
    models: dict[str, Model]


_listings: dict[str, _Listing] = {}  # By URL.


async def listed(settings: Settings, max_age: float = 60) -> dict[str, Model]:
    """The endpoint's models by id. Empty when it does not list them."""
    listing = _listings.get(settings.url)
    if not listing or time.monotonic() - listing.fetched >= max_age:
        models = await _fetch(settings)
        listing = _Listing(time.monotonic(), models)
        _listings[settings.url] = listing
    return listing.models


async def served(settings: Settings) -> list[Model]:
    """What the router may choose from, in fallback order."""
    models = await listed(settings)
    names = [alias for alias in ALIASES if alias in models or alias in settings.model_map]
    if not models:
        names = list(ALIASES)
    if not names and len(models) > 1:
        raise DelegateError(
            f"The endpoint serves none of offhand's aliases, but: {brief(', '.join(models))}. Pass one as `model`, "
            'or set DELEGATE_MODEL_MAP, as in {"flash": "NAME"}.'
        )
    return [lookup(settings, models, name) for name in names or models]


def lookup(settings: Settings, models: dict[str, Model], name: str) -> Model:
    """An alias or a raw model name, listed or not: a wildcard route works without being listed."""
    target = settings.model_map.get(name, name)
    if target in ALIASES and len(models) == 1 and models.keys().isdisjoint(ALIASES):
        name = target = next(iter(models))  # A server with one model answers to every alias.
    model = models.get(target)
    if not model:
        unlisted = _model({"id": target}, [], _host(settings.url))
        model = replace(unlisted, known=name in ALIASES or name in settings.model_map)
    rates = settings.prices.get(name) or settings.prices.get(target) or model.rates
    return replace(model, name=name, rates=rates)


async def destinations(settings: Settings) -> set[str]:
    """Everywhere that a prompt can end up, asked afresh because consent rests on it."""
    models = await listed(settings, max_age=0)
    hosts = {host for model in models.values() for host in model.hosts}
    return hosts or {_host(settings.url)}


async def _fetch(settings: Settings) -> dict[str, Model]:
    try:
        listing = await send(settings, "models")
        details = await send(settings, "/model/info")
    except OSError as error:
        cause = str(error) or "no answer in time"
        raise DelegateError(f"Cannot reach {settings.url}: {cause}. Run `offhand doctor`.") from None
    host = _host(settings.url)
    if details.status in (400, 401, 403, 500):  # A gateway that will not say what is behind it is not local.
        host = f"the gateway at {urlsplit(settings.url).netloc}"
    deployments = defaultdict(list)
    for deployment in _entries(details, "model_name"):
        deployments[deployment["model_name"]].append(deployment)
    entries = _entries(listing, "id") + [{"id": name} for name in deployments]
    return {entry["id"]: _model(entry, deployments.get(entry["id"], []), host) for entry in entries}


def _entries(response: Response, name_key: str) -> list[Entry]:
    data = dig(parse_json(response.body), "data")
    if response.status != 200 or not isinstance(data, list):
        return []
    return [entry for entry in data if isinstance(dig(entry, name_key), str)]


def _model(entry: Entry, deployments: list[Entry], endpoint_host: str) -> Model:
    routes = [deployment.get("litellm_params") for deployment in deployments]
    real = str(dig(routes, 0, "model") or entry["id"])
    provider = f"{real.partition('/')[0]}/*"
    if api_base := dig(routes, 0, "api_base"):
        provider += f" at {urlsplit(str(api_base)).netloc}"
    behind = set(map(_destination, routes or [{"model": real, "api_base": "http://localhost"}]))
    hosts = behind if endpoint_host == LOCAL else (behind - {LOCAL}) | {endpoint_host}
    info = dig(deployments, 0, "model_info")
    stated_windows = [entry.get(key) for key in ("max_input_tokens", "context_length", "max_model_len")]
    return Model(
        name=entry["id"],
        id=entry["id"],
        real=real,
        provider=provider,
        hosts=frozenset(hosts),
        window=whole_number(dig(info, "max_input_tokens"), *stated_windows),
        max_output=whole_number(dig(info, "max_output_tokens"), entry.get("max_output_tokens")),
        rates=_rates(info, is_local=behind == {LOCAL}),
    )


def _rates(info: Entry | None, is_local: bool) -> Rates | None:
    fresh = dig(info, "input_cost_per_token")
    cached = dig(info, "cache_read_input_token_cost") or fresh
    costs = [fresh, cached, dig(info, "output_cost_per_token")]
    if not all(map(is_amount, costs)):
        return None
    if not any(costs) and not is_local:  # LiteLLM gives an unpriced model a price of zero.
        return None
    return Rates(*(cost * 1e6 for cost in costs))


def _destination(route: Entry | None) -> str:
    model = str(dig(route, "model"))
    if model.endswith(OLLAMA_CLOUD):
        return "ollama.com"
    if api_base := dig(route, "api_base"):
        return _host(str(api_base))
    if model.startswith("ollama"):
        return LOCAL
    return model.partition("/")[0]


def _host(url: str) -> str:
    if is_loopback(url):
        return LOCAL
    return urlsplit(url).hostname or url
