"""What the endpoint serves: each model's window, its price, and where its prompts go."""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from offhand.core.config import ALIASES, Settings
from offhand.core.errors import DelegateError
from offhand.core.loose_json import dig, parse_json
from offhand.core.names import LOCAL as LOCAL
from offhand.core.wording import brief
from offhand.models import servers
from offhand.models.connections import is_loopback
from offhand.models.deployments import Endpoint, Entry, address_of, direct_model, host_of, proxied_model
from offhand.models.endpoint import send
from offhand.models.model import Model as Model
from offhand.models.servers import Served
from offhand.models.transport import Response

LISTING_LIFE = 60  # Seconds.


@dataclass
class _Listing:
    endpoint: Endpoint
    models: dict[str, Model]
    is_final: bool  # A server that is still loading lists nothing yet.
    fetched: float = field(default_factory=time.monotonic)
    asked_to_load: set[str] = field(default_factory=set)


_listings: dict[str, _Listing] = {}  # By URL.


async def listed(settings: Settings, max_age: float = LISTING_LIFE) -> dict[str, Model]:
    """The endpoint's models by id. Empty when it does not list them."""
    listing = _listings.get(settings.url)
    if not listing or not listing.is_final or time.monotonic() - listing.fetched >= max_age:
        listing = await _fetch(settings)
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
        listing = _listings.get(settings.url)
        endpoint = listing.endpoint if listing else Endpoint(settings.url, host_of(settings.url), {})
        model = replace(direct_model({"id": target}, endpoint), known=name in ALIASES or name in settings.model_map)
    rates = settings.prices.get(name) or settings.prices.get(target) or model.rates
    if model.name == name and model.rates is rates:
        return model
    return replace(model, name=name, rates=rates)


async def loaded(settings: Settings, model: Model) -> Model:
    """The model with its real window, which a server that loads on demand tells only once it has."""
    if not model.served or model.served.loaded:
        return model
    models = await listed(settings)
    current = lookup(settings, models, model.name)
    if not current.served or current.served.loaded or model.real in _listings[settings.url].asked_to_load:
        return current
    await servers.load(current.served)
    models = await listed(settings, max_age=0)
    _listings[settings.url].asked_to_load.add(model.real)
    return lookup(settings, models, model.name)


def note_window(settings: Settings, model: Model, window: int) -> None:
    """Keep a window that a refusal gave away, until the endpoint is next asked."""
    if listing := _listings.get(settings.url):
        for name, listed_model in listing.models.items():
            if listed_model.real == model.real:
                listing.models[name] = replace(listed_model, window=window)


async def destinations(settings: Settings) -> set[str]:
    """Everywhere that a prompt can end up, asked afresh because consent rests on it."""
    models = await listed(settings, max_age=0)
    hosts = {host for model in models.values() for host in model.hosts}
    return hosts or {host_of(settings.url)}


async def _fetch(settings: Settings) -> _Listing:
    try:
        listing = await send(settings, "models")
        details = await send(settings, "/model/info")
    except OSError as error:
        cause = str(error) or "no answer in time"
        raise DelegateError(f"Cannot reach {settings.url}: {cause}. Run `offhand doctor`.") from None
    host = host_of(settings.url)
    if details.status in (400, 401, 403, 500):  # A gateway that will not say what is behind it is not local.
        host = f"the gateway at {urlsplit(settings.url).netloc}"
    entries = {entry["id"]: entry for entry in _entries(listing, "id")}
    deployments = defaultdict(list)
    for deployment in _entries(details, "model_name"):
        deployments[deployment["model_name"]].append(deployment)
        entries.setdefault(deployment["model_name"], {"id": deployment["model_name"]})
    if deployments:
        own_servers = await _servers_behind(settings, _entries(details, "model_name"))
    else:
        own_servers = {settings.url: await _ask_server(settings, list(entries.values()))}
    endpoint = Endpoint(settings.url, host, own_servers)
    models = {}
    for name, entry in entries.items():
        if name in deployments:
            models[name] = proxied_model(entry, deployments[name], endpoint)
        else:
            models[name] = direct_model(entry, endpoint)
    return _Listing(endpoint, models, is_final=listing.status != 503)


async def _servers_behind(settings: Settings, deployments: list[Entry]) -> dict[str, dict[str, Served]]:
    """They are asked without a key. A remote gateway's addresses would mean nothing on this machine."""
    if not is_loopback(settings.url):
        return {}
    urls = [url for url in dict.fromkeys(map(address_of, deployments)) if _may_be_self_run(url)]
    found = await asyncio.gather(*(_ask_behind_proxy(servers.address_at(url)) for url in urls))
    return dict(zip(urls, found, strict=True))


async def _ask_behind_proxy(address: Settings) -> dict[str, Served]:
    try:
        listing = await send(address, "models")
    except (OSError, DelegateError):
        return {}
    return await _ask_server(address, _entries(listing, "id"))


async def _ask_server(address: Settings, entries: list[Entry]) -> dict[str, Served]:
    owner = dig(entries, 0, "owned_by")
    if owner == "vllm":
        return servers.vllm(address, entries)
    if _may_be_self_run(address.url) or owner in ("library", "llamacpp"):
        return await servers.ask(address)
    return {}


def _may_be_self_run(url: str) -> bool:
    return url.startswith("http://") or is_loopback(url)


def _entries(response: Response, name_key: str) -> list[Entry]:
    if response.status != 200:
        return []
    return servers.rows(parse_json(response.body), "data", name_key)
