"""What the endpoint serves: each model's window, its price, and where its prompts go."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from urllib.parse import urlsplit

from offhand.core.config import ALIASES, Settings
from offhand.core.errors import DelegateError
from offhand.core.wording import brief
from offhand.models import servers
from offhand.models.connections import is_loopback
from offhand.models.deployments import Upstream, describe, host_of, upstream_of
from offhand.models.endpoint import Endpoint
from offhand.models.model import Model
from offhand.models.servers import Served


@dataclass
class Listing:
    settings: Settings
    host: str = ""  # The endpoint's, as consent names it.
    models: dict[str, Model] = field(default_factory=dict)  # By id. Empty when the endpoint does not list them.
    own_server: dict[str, Served] = field(default_factory=dict)  # What the endpoint has, if the user runs it.
    is_loading: bool = False  # Such a server lists nothing yet.

    @cached_property
    def choices(self) -> list[Model]:
        """Return what the router may choose from, in fallback order."""
        names = [alias for alias in ALIASES if alias in self.models or alias in self.settings.model_map]
        if not self.models:
            names = list(ALIASES)
        if not names and len(self.models) > 1:
            raise DelegateError(
                f"The endpoint serves none of offhand's aliases, but: {brief(', '.join(self.models))}. "
                'Pass one as `model`, or set DELEGATE_MODEL_MAP, as in {"flash": "NAME"}.'
            )
        return list(map(self.lookup, names or self.models))

    def lookup(self, name: str) -> Model:
        """Return the model for an alias or a raw name. A wildcard route works without being listed."""
        settings = self.settings
        target = settings.model_map.get(name, name)
        if target in ALIASES and len(self.models) == 1 and self.models.keys().isdisjoint(ALIASES):
            name = target = next(iter(self.models))  # A server with one model answers to every alias.
        model = self.models.get(target) or describe({"id": target}, [self.direct(target)], self.host)
        known = target in self.models or name in ALIASES or name in settings.model_map
        rates = settings.prices.get(name) or settings.prices.get(target) or model.rates
        return replace(model, name=name, known=known, rates=rates)

    def direct(self, name: str) -> Upstream:
        """Return the endpoint itself, as the upstream of a model that has no other."""
        return Upstream(name, self.settings.url, servers.find(self.own_server, name))


async def fetch_listing(endpoint: Endpoint) -> Listing:
    url = endpoint.settings.url
    try:
        listed = await endpoint.list_models()
        details = await endpoint.send("/model/info")
    except OSError as error:
        cause = str(error) or "no answer in time"
        raise DelegateError(f"Cannot reach {url}: {cause}. Run `offhand doctor`.") from None
    listing = Listing(endpoint.settings, host_of(url), is_loading=listed.status == 503)
    if details.status in (400, 401, 403, 500):  # A gateway that will not say what is behind it is not local.
        listing.host = f"the gateway at {urlsplit(url).netloc}"
    entries = {entry["id"]: entry for entry in servers.rows(listed.json(), "data", "id")}
    upstreams = defaultdict(list)
    for row in servers.rows(details.json(), "data", "model_name"):
        upstreams[row["model_name"]].append(upstream_of(row))
    if not upstreams:
        listing.own_server = await servers.ask(endpoint, listed.json())
    elif is_loopback(url):  # A remote gateway's addresses would mean nothing on this machine.
        await _ask_servers_behind([upstream for group in upstreams.values() for upstream in group])
    for name in entries | upstreams:
        entry = entries.get(name, {"id": name})
        listing.models[name] = describe(entry, upstreams.get(name) or [listing.direct(name)], listing.host)
    return listing


async def _ask_servers_behind(upstreams: list[Upstream]) -> None:
    """Fill in `served` for each upstream that is a server of the user's own."""
    addresses = list({upstream.address for upstream in upstreams if servers.may_be_self_run(upstream.address)})
    answers = await asyncio.gather(*map(servers.ask_at, addresses))
    found = dict(zip(addresses, answers, strict=True))
    for upstream in upstreams:
        upstream.served = servers.find(found.get(upstream.address, {}), upstream.real.partition("/")[2])
