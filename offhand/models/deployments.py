"""Make a `Model` of what the endpoint says about it."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from offhand.core.config import Rates
from offhand.core.loose_json import is_amount, whole_number
from offhand.core.names import LOCAL
from offhand.models import vendors
from offhand.models.connections import is_loopback
from offhand.models.model import Model
from offhand.models.servers import Served
from offhand.models.vendors import Fields

Entry = dict[str, Any]  # A row of /v1/models, or of LiteLLM's /model/info.
OLLAMA_CLOUD = (":cloud", "-cloud")  # Ollama relays models with these endings to its own servers.
OLLAMA_ADDRESS = "http://127.0.0.1:11434"
FREE = Rates(0, 0, 0)
SMALLEST_DEFAULT_WINDOW = 4096


@dataclass
class Upstream:
    """Where the endpoint sends a model's requests."""

    real: str  # The model's name there. LiteLLM puts the provider before it.
    address: str  # Empty for a provider's usual one.
    served: Served | None = None
    params: Entry = field(default_factory=dict)  # LiteLLM's `litellm_params`. Empty where there is no LiteLLM.
    info: Entry = field(default_factory=dict)  # Its `model_info`.

    @property
    def prefix(self) -> str:
        return self.real.partition("/")[0]

    @property
    def destination(self) -> str:
        """Return where its prompts go from the endpoint, as consent names that."""
        if self.served and self.served.relayed_to:
            return self.served.relayed_to
        if self.real.endswith(OLLAMA_CLOUD):
            return "ollama.com"
        if not self.params:
            return LOCAL
        return host_of(self.address) if self.address else self.prefix

    @property
    def vendor(self) -> vendors.Vendor | None:
        if self.served:
            return None
        return vendors.at(self.address) or (vendors.named(self.real) if self.params else None)


def upstream_of(row: Entry) -> Upstream:
    """Read a row of LiteLLM's /model/info."""
    params = {"model": row["model_name"]} | (row.get("litellm_params") or {})
    real = str(params["model"])
    usual_address = OLLAMA_ADDRESS if real.startswith("ollama") else ""
    return Upstream(real, str(params.get("api_base") or usual_address), params=params, info=row.get("model_info") or {})


def describe(entry: Entry, upstreams: list[Upstream], host: str) -> Model:
    """Return the model of a row of /v1/models, at an endpoint on this host. The first upstream stands for all."""
    first = upstreams[0]
    hosts = {upstream.destination for upstream in upstreams}
    rates = _rates(first, is_local=hosts == {LOCAL})
    if host != LOCAL:
        hosts = hosts - {LOCAL} | {host}
    provider = f"{first.prefix}/*"
    if first.params.get("api_base"):
        provider += f" at {urlsplit(first.address).netloc}"
    return Model(
        name=entry["id"],
        id=entry["id"],
        real=first.real,
        provider=provider,
        hosts=frozenset(hosts),
        window=_window(entry, first),
        max_output=whole_number(first.info.get("max_output_tokens"), entry.get("max_output_tokens")),
        rates=rates,
        served=first.served,
        thinking_off=_thinking_off(first),
        other_region=_other_region(first),
    )


def host_of(url: str) -> str:
    if is_loopback(url):
        return LOCAL
    return urlsplit(url).hostname or url


def _window(entry: Entry, upstream: Upstream) -> int:
    served = upstream.served
    if served and not served.relayed_to:
        # LiteLLM asks Ollama for `num_ctx`. A server that cuts its input is never taken to have more than it says.
        assumed = SMALLEST_DEFAULT_WINDOW if served.product.cuts_input else 0
        if window := whole_number(upstream.params.get("num_ctx"), served.window, assumed):
            return window
    listed = map(entry.get, ("max_input_tokens", "context_length", "max_model_len"))
    return whole_number(upstream.info.get("max_input_tokens"), *listed)


def _rates(upstream: Upstream, is_local: bool) -> Rates | None:
    fresh = upstream.info.get("input_cost_per_token")
    cached = upstream.info.get("cache_read_input_token_cost") or fresh
    costs: list[Any] = [fresh, cached, upstream.info.get("output_cost_per_token")]
    # LiteLLM gives an unpriced model a price of zero.
    if all(map(is_amount, costs)) and (any(costs) or is_local):
        return Rates(*(cost * 1e6 for cost in costs))
    return FREE if upstream.served and not upstream.served.relayed_to else None


def _thinking_off(upstream: Upstream) -> Fields:
    """Return the fields that turn the model's thinking off, unless litellm.yaml has a word on that."""
    if any(map(upstream.params.get, ("reasoning_effort", "thinking", "extra_body"))):
        return {}
    if vendor := upstream.vendor:
        return vendor.switch(through_litellm=bool(upstream.params))
    switch = upstream.served.product.thinking_off if upstream.served else {}
    if not switch or not upstream.params:
        return switch
    return {"extra_body": switch} if upstream.prefix in ("openai", "hosted_vllm") else {}


def _other_region(upstream: Upstream) -> str:
    """Return advice for a refused key, where its provider has addresses for other regions or plans."""
    vendor = upstream.vendor
    if not vendor or len(vendor.addresses) == 1:
        return ""
    variable = f"{vendor.prefix.upper()}_API_BASE" if upstream.params else "DELEGATE_BASE_URL"
    addresses = ", ".join(vendor.addresses)
    return f"For a key from another region or plan, run `offhand setup` with {variable} set to one of: {addresses}"
