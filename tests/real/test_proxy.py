"""What the real LiteLLM proxy serves, and what it passes on."""

import asyncio

import pytest
import yaml
from support.litellm import real_proxy
from support.product import REPOSITORY, call, call_with, connect, eventually, ledger_rows, write
from support.provider import Provider, refuse, say, use

from offhand.core import config
from offhand.models import catalogue
from offhand.setup import providers, stored
from offhand.setup.providers import PROVIDERS

pytestmark = pytest.mark.xdist_group("proxy")  # So that it starts only once.
EXAMPLE = yaml.safe_load((REPOSITORY / "litellm.yaml.example").read_text())


@pytest.fixture(scope="module")
def _everything():
    """One proxy: the example as it is, a model without its key, and what each provider's key alone would serve."""
    with Provider() as upstream:

        def configure():
            keys = {provider.key: f"key-of-{provider.name}" for provider in PROVIDERS}
            extra = [
                {"model_name": "keyless", "litellm_params": {"model": "deepseek/x", "api_key": "os.environ/NO_KEY"}},
                providers.free_deployment("local", "openai/llama", upstream.url),
            ]
            for provider in PROVIDERS:
                alone = providers.hosted_deployments({provider.key: "yes", provider.base: upstream.url})
                extra += [
                    deployment | {"model_name": f"{provider.name}-{deployment['model_name']}"} for deployment in alone
                ]
            stored.update(stored.keys_file(), keys | {"DEEPSEEK_API_BASE": upstream.url})
            stored.litellm_file().write_text(yaml.safe_dump(EXAMPLE | {"model_list": EXAMPLE["model_list"] + extra}))

        with real_proxy(configure) as variables:
            yield upstream, variables


@pytest.fixture
def upstream(_everything, monkeypatch):
    upstream, variables = _everything
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    upstream.play("ok")
    return upstream


def test_the_example_is_what_setup_writes_for_the_makers_keys():
    deployments = providers.hosted_deployments({provider.key: "yes" for provider in PROVIDERS})
    assert yaml.safe_load(providers.litellm_config(deployments)) == EXAMPLE


@pytest.fixture
def listed(upstream):
    return asyncio.run(catalogue.listed(config.load()))


def test_the_proxy_tells_where_each_alias_goes(listed):
    assert {alias: set(listed[alias].hosts) for alias in config.ALIASES} == {
        "deepseek": {"deepseek"},
        "flash": {"deepseek"},
        "mimo": {"xiaomi_mimo"},
        "qwen": {"dashscope"},
        "kimi": {"moonshot"},
    }


def test_the_proxy_tells_the_price_of_every_alias(listed):
    assert all(listed[alias].rates.output > 0 for alias in config.ALIASES)


def test_the_proxy_tells_real_models_and_their_windows(listed):
    assert listed["kimi"].real == "moonshot/kimi-k2.6"
    assert listed["kimi"].window == 262_144
    assert listed["OpenRouter-kimi"].window == 262_144


def test_a_local_model_is_listed_as_local_and_free(listed):
    assert listed["local"].hosts == {catalogue.LOCAL}
    assert listed["local"].rates == config.Rates(0, 0, 0)


def test_a_model_without_its_key_is_not_listed(listed):
    assert "keyless" not in listed


@pytest.mark.parametrize("seller", PROVIDERS, ids=lambda seller: seller.name)
def test_each_key_alone_serves_all_five_aliases(upstream, seller):
    for alias in config.ALIASES:
        assert call("delegate", task="Say ok", model=f"{seller.name}-{alias}").text.startswith("ok\n")
    assert {request.headers["authorization"] for request in upstream.requests} == {f"Bearer key-of-{seller.name}"}
    expected = {route.model.partition("/")[2] for route in seller.routes.values()}
    assert {request.model for request in upstream.requests} == expected


def usage_of(model, upstream):
    upstream.play(say("ok", usage={"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}))
    call("delegate", task="Say ok", model=model)
    return ledger_rows()[0]["models"][0]


def test_the_ledger_has_the_price_that_the_proxy_reports(upstream):
    usage = usage_of("Moonshot-kimi", upstream)
    assert usage["billing"] == "paid"
    assert usage["usd"] == pytest.approx(0.00135)


def test_the_ledger_has_a_local_model_as_free(upstream):
    usage = usage_of("local", upstream)
    assert usage["billing"] == "local"
    assert usage["usd"] == 0
    assert usage["unpriced"] == 0


def test_a_tool_loop_runs_through_the_proxy_with_its_reasoning_sent_back(upstream, project):
    write({"cart.py": "def total(prices):\n    return sum(prices)\n"})
    upstream.play(use(("search", {"pattern": "total"}), reasoning_content="musing"), "cart.py:1 `def total`")
    assert call("research", question="Where?").text.startswith("cart.py:1 `def total(prices):`")
    asked, answered = upstream.requests[1].body["messages"][2:]
    assert asked["reasoning_content"] == "musing"
    assert answered["content"] == "cart.py:1: def total(prices):"


def test_the_proxy_adds_no_retries_and_hides_no_failure(upstream):
    upstream.play(refuse(500, "it broke"))
    result = call("delegate", task="Say ok", model="deepseek")
    assert result.failed
    assert "it broke" in result.text
    assert len(upstream.requests) == 1


def test_the_proxy_hides_no_unfinished_answer(upstream):
    upstream.play(say("half an ans", finish="insufficient_system_resource"))
    assert call("delegate", task="Say ok", model="deepseek").failed


def test_cancelling_a_call_hangs_up_on_the_provider(upstream):
    hung_up = []
    upstream.play(lambda request: hung_up.append(request.hung_up()))

    async def cancel():
        async with connect(stdio=True) as client:
            waiting = asyncio.create_task(call_with(client, "delegate", task="Say ok", model="deepseek"))
            await asyncio.to_thread(eventually, lambda: upstream.requests)
            waiting.cancel()
            return await asyncio.to_thread(eventually, lambda: hung_up)

    assert asyncio.run(cancel()) == [True]
