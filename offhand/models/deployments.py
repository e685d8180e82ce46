"""Make a `Model` of what the endpoint says about it."""

from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from offhand.core.config import Rates
from offhand.core.loose_json import dig, is_amount, whole_number
from offhand.core.names import LOCAL
from offhand.models import servers, vendors
from offhand.models.connections import is_loopback
from offhand.models.model import Model
from offhand.models.servers import Served

Entry = dict[str, Any]  # A row of /v1/models, or a deployment from LiteLLM's /model/info.
OLLAMA_CLOUD = (":cloud", "-cloud")  # Ollama relays models with these endings to its own servers.
OLLAMA_ADDRESS = "http://127.0.0.1:11434"
FREE = Rates(0, 0, 0)
_THINKING_SETTINGS = ("reasoning_effort", "thinking", "extra_body")


@dataclass(frozen=True)
class Endpoint:
    url: str
    host: str  # As consent names it.
    servers: dict[str, dict[str, Served]]  # What each of the user's own servers has, by its address.


def direct_model(entry: Entry, endpoint: Endpoint) -> Model:
    """A model of an endpoint that is not LiteLLM, or that does not say what is behind it."""
    name = entry["id"]
    stated_windows = [entry.get(key) for key in ("max_input_tokens", "context_length", "max_model_len")]
    model = Model(
        name=name,
        id=name,
        real=name,
        provider=f"{name.partition('/')[0]}/*",
        hosts=_hosts({"ollama.com" if name.endswith(OLLAMA_CLOUD) else LOCAL}, endpoint),
        window=whole_number(*stated_windows),
        max_output=whole_number(entry.get("max_output_tokens")),
    )
    if vendor := vendors.at(endpoint.url):
        advice = _other_region(vendor, endpoint.url, "DELEGATE_BASE_URL")
        return replace(model, thinking_off=vendor.switch(through_litellm=False), other_region=advice)
    served = servers.find(endpoint.servers.get(endpoint.url, {}), name)
    if served:
        return replace(_on_server(model, served), thinking_off=served.product.thinking_off)
    return model


def proxied_model(entry: Entry, deployments: list[Entry], endpoint: Endpoint) -> Model:
    route = deployments[0].get("litellm_params")
    info = deployments[0].get("model_info")
    real = str(dig(route, "model") or entry["id"])
    api_base = str(dig(route, "api_base") or "")
    provider = f"{real.partition('/')[0]}/*"
    if api_base:
        provider += f" at {urlsplit(api_base).netloc}"
    behind = {_destination(deployment, endpoint) for deployment in deployments}
    model = Model(
        name=entry["id"],
        id=entry["id"],
        real=real,
        provider=provider,
        hosts=_hosts(behind, endpoint),
        window=whole_number(dig(info, "max_input_tokens"), entry.get("max_input_tokens")),
        max_output=whole_number(dig(info, "max_output_tokens"), entry.get("max_output_tokens")),
        rates=_rates(info, is_local=behind == {LOCAL}),
    )
    vendor = vendors.at(api_base) or vendors.named(real)
    if served := _served(deployments[0], endpoint):
        if window := whole_number(dig(route, "num_ctx")):  # LiteLLM asks Ollama for this one.
            served = replace(served, window=window, loaded=True)
        model = _on_server(model, served)
        if real.startswith(("openai/", "hosted_vllm/")) and served.product.thinking_off:
            model = replace(model, thinking_off={"extra_body": served.product.thinking_off})
    elif vendor:
        advice = _other_region(vendor, api_base, f"{vendor.prefix.upper()}_API_BASE")
        model = replace(model, thinking_off=vendor.switch(through_litellm=True), other_region=advice)
    if any(dig(route, setting) for setting in _THINKING_SETTINGS):
        return replace(model, thinking_off={})  # What litellm.yaml says of thinking stands.
    return model


def address_of(deployment: Entry) -> str:
    route = deployment.get("litellm_params")
    default = OLLAMA_ADDRESS if str(dig(route, "model")).startswith("ollama") else ""
    return str(dig(route, "api_base") or default)


def host_of(url: str) -> str:
    if is_loopback(url):
        return LOCAL
    return urlsplit(url).hostname or url


def _served(deployment: Entry, endpoint: Endpoint) -> Served | None:
    name = str(dig(deployment, "litellm_params", "model")).partition("/")[2]
    return servers.find(endpoint.servers.get(address_of(deployment), {}), name)


def _on_server(model: Model, served: Served) -> Model:
    if served.relayed_to:
        return replace(model, served=served, hosts=model.hosts - {LOCAL} | {served.relayed_to})
    window = served.window or model.window
    if served.product.cuts_input:
        window = served.window or servers.SMALLEST_DEFAULT_WINDOW
    return replace(model, served=served, window=window, rates=model.rates or FREE)


def _other_region(vendor: vendors.Vendor, used: str, variable: str) -> str:
    others = vendor.other_addresses(used)
    if len(vendor.addresses) == 1 or not others:
        return ""
    return f"For a key from another region or plan, run `offhand setup` with {variable} set to {' or '.join(others)}"


def _hosts(behind: set[str], endpoint: Endpoint) -> frozenset[str]:
    if endpoint.host == LOCAL:
        return frozenset(behind)
    return frozenset(behind - {LOCAL} | {endpoint.host})


def _destination(deployment: Entry, endpoint: Endpoint) -> str:
    model = str(dig(deployment, "litellm_params", "model"))
    served = _served(deployment, endpoint)
    if served and served.relayed_to:
        return served.relayed_to
    if model.endswith(OLLAMA_CLOUD):
        return "ollama.com"
    if address := address_of(deployment):
        return host_of(address)
    return model.partition("/")[0]


def _rates(info: Entry | None, is_local: bool) -> Rates | None:
    fresh = dig(info, "input_cost_per_token")
    cached = dig(info, "cache_read_input_token_cost") or fresh
    costs = [fresh, cached, dig(info, "output_cost_per_token")]
    if not all(map(is_amount, costs)):
        return None
    if not any(costs) and not is_local:  # LiteLLM gives an unpriced model a price of zero.
        return None
    return Rates(*(cost * 1e6 for cost in costs))
