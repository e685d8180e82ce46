"""What the real LiteLLM proxy serves, and what it passes on."""

import asyncio
import json
from datetime import date

import pytest
import yaml
from support.litellm import CACHE, real_proxy
from support.product import REPOSITORY, call, call_with, connect, eventually, ledger_rows, write
from support.provider import Raw, refuse, say, use
from support.shop import FIX, FIXED, implement
from support.vendors import Vendors

from offhand.core import config
from offhand.core.names import LOCAL
from offhand.models.model_client import ModelClient
from offhand.setup import providers, stored
from offhand.setup.providers import PROVIDERS

pytestmark = pytest.mark.xdist_group("proxy")  # So that it starts only once.
EXAMPLE = yaml.safe_load((REPOSITORY / "litellm.yaml.example").read_text())


@pytest.fixture(scope="module")
def _everything():
    """One proxy: the example as it is, a model without its key, and what each provider's key alone would serve."""
    with Vendors() as upstream:

        def configure():
            keys = {provider.key: f"key-of-{provider.name}" for provider in PROVIDERS}
            extra = [
                {"model_name": "keyless", "litellm_params": {"model": "deepseek/x", "api_key": "os.environ/NO_KEY"}},
                providers.free_deployment("local", "openai/llama", upstream.url),
            ]
            for provider in PROVIDERS:
                alone = providers.hosted_deployments({provider.key: "yes", provider.base: f"{upstream.url}/v1"})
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
    return asyncio.run(ModelClient(config.load()).listing()).models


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
    assert listed["local"].hosts == {LOCAL}
    assert listed["local"].rates == config.Rates(0, 0, 0)


def test_a_model_without_its_key_is_not_listed(listed):
    assert "keyless" not in listed


each_seller = pytest.mark.parametrize("seller", PROVIDERS, ids=lambda seller: seller.name)
DISABLED = {"thinking": {"type": "disabled"}}
THINKING_OFF = {
    "DeepSeek": DISABLED,
    "MiMo": DISABLED,
    "DashScope": {"enable_thinking": False},
    "Moonshot": DISABLED,
    "OpenRouter": {"reasoning_effort": "none"},
    "Z.ai": {"reasoning_effort": "low"},
    "MiniMax": DISABLED,
    "Mistral": {"reasoning_effort": "none"},
    "Groq": {"reasoning_effort": "low"},
    "Cerebras": {"reasoning_effort": "low"},
    "OpenAI": {"reasoning_effort": "none"},
    "Anthropic": DISABLED,
    "Gemini": {"thinkingConfig": {"thinkingLevel": "minimal", "includeThoughts": False}},
}


def only_key_of(seller, monkeypatch):
    monkeypatch.setenv("DELEGATE_MODEL_MAP", json.dumps({alias: f"{seller.name}-{alias}" for alias in config.ALIASES}))


@each_seller
def test_each_key_alone_serves_all_five_aliases(upstream, seller):
    for alias in config.ALIASES:
        assert call("delegate", task="Say ok", model=f"{seller.name}-{alias}").text.startswith("ok\n")
    assert all(f"key-of-{seller.name}" in str(request.headers) for request in upstream.requests)
    expected = {route.model.partition("/")[2] for route in seller.routes.values()}
    assert {request.model for request in upstream.requests} == expected


@each_seller
@pytest.mark.parametrize("alias", ["flash", "deepseek"])
def test_a_chore_runs_with_thinking_off(upstream, seller, alias, monkeypatch):
    only_key_of(seller, monkeypatch)
    call("delegate", task="Say ok", model=alias)
    (request,) = upstream.requests
    assert THINKING_OFF[seller.name].items() <= request.body.get("generationConfig", request.body).items()


@each_seller
def test_the_reasoning_alias_keeps_its_thinking(upstream, seller, monkeypatch):
    only_key_of(seller, monkeypatch)
    call("delegate", task="Say ok", model="mimo")
    (request,) = upstream.requests
    assert THINKING_OFF[seller.name].keys().isdisjoint(request.body.get("generationConfig", request.body))


@each_seller
def test_the_proxy_adds_no_attempts_of_its_own(upstream, seller):
    upstream.play(refuse(429, "Insufficient balance"))
    call("delegate", task="Say ok", model=f"{seller.name}-flash")
    assert len(upstream.requests) == 1


@each_seller
def test_a_rate_limit_is_waited_out(upstream, seller, monkeypatch):
    only_key_of(seller, monkeypatch)
    upstream.play(refuse(429, "slow down", Retry_After="0"), "ok")
    assert call("delegate", task="Say ok", model="flash").text.startswith("ok\n")
    assert len(upstream.requests) == 2


@each_seller
def test_a_tool_loop_runs_on_each_key(upstream, seller, project, monkeypatch):
    only_key_of(seller, monkeypatch)
    write({"cart.py": "def total(prices):\n    return sum(prices)\n"})
    upstream.play(use(("search", {"pattern": "total"})), "cart.py:1 `def total`")
    assert "cart.py:1 `def total(prices):`" in call("research", question="Where?").text


def test_a_passing_402_is_waited_out(upstream):
    error = {"message": "Insufficient credits", "metadata": {"limit_source": "openrouter_in_flight_budget"}}
    upstream.play(Raw({"error": error}, 402, {"Retry-After": "0"}), "ok")
    assert not call("delegate", task="Say ok", model="OpenRouter-flash").failed


@pytest.mark.parametrize(
    ("model", "error"),
    [
        ("Z.ai-flash", {"code": "1113", "message": "Insufficient balance or no resource package. Please recharge."}),
        ("Moonshot-flash", {"type": "exceeded_current_quota_error", "message": "Your account is suspended"}),
        ("OpenAI-flash", {"code": "insufficient_quota", "message": "You exceeded your current quota."}),
    ],
)
def test_an_empty_balance_is_not_waited_for(upstream, model, error):
    upstream.play(Raw({"error": error}, 429), "ok")
    assert "balance" in call("delegate", task="Say ok", model=model).text
    assert len(upstream.requests) == 1


def test_a_refused_key_is_told_the_other_regions_address(upstream):
    upstream.play(refuse(401, "Incorrect API key provided"))
    text = call("delegate", task="Say ok", model="DashScope-qwen").text
    assert "DASHSCOPE_API_BASE" in text
    assert "https://dashscope-intl.aliyuncs.com/compatible-mode/v1" in text


def test_openrouters_fee_and_the_users_own_providers_bill_are_added(upstream):
    costs = {"cost": 0.002, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.04}}
    upstream.play(say("ok", usage={"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11, **costs}))
    call("delegate", task="Say ok", model="OpenRouter-flash")
    assert ledger_rows()[0]["models"][0]["usd"] == pytest.approx(0.042)


DIRECT_MODELS = sorted({route.model for seller in PROVIDERS for route in seller.routes.values() if not route.window})


@pytest.fixture(scope="module")
def litellm_table(_everything):
    (table,) = CACHE.glob("offhand/litellm/lib/*/site-packages/litellm/model_prices_and_context_window_backup.json")
    return json.loads(table.read_text())


@pytest.mark.parametrize("model", DIRECT_MODELS)
def test_every_direct_preset_is_in_litellms_table(litellm_table, model):
    row = litellm_table.get(model) or litellm_table[model.partition("/")[2]]
    assert row["litellm_provider"] == model.partition("/")[0]
    assert row["supports_function_calling"]
    assert row["output_cost_per_token"] > 0
    assert row["max_input_tokens"] > 100_000
    assert row.get("deprecation_date", "9999") > date.today().isoformat()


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


def second_turn(seller_name, upstream, monkeypatch, *script):
    """What the provider is sent in a job, after a first turn with one tool call."""
    only_key_of(next(seller for seller in PROVIDERS if seller.name == seller_name), monkeypatch)
    assert implement(upstream, *script, "DONE", check=FIXED).startswith("OK, landed")
    return upstream.requests[-1].body


def test_cerebras_gets_back_only_the_fields_that_it_takes(upstream, shop, monkeypatch):
    asked = second_turn("Cerebras", upstream, monkeypatch, use(FIX, reasoning="musing"))["messages"][2]
    assert asked.keys() - {"content"} == {"role", "tool_calls", "reasoning"}


def test_openrouter_gets_its_reasoning_details_back_in_their_own_field(upstream, shop, monkeypatch):
    details = [{"type": "reasoning.encrypted", "data": "c2lnbmVk", "index": 0}]
    turn = use(FIX, reasoning="musing", reasoning_details=details)
    assert second_turn("OpenRouter", upstream, monkeypatch, turn)["messages"][2]["reasoning_details"] == details


def test_anthropic_is_asked_to_cache_a_tool_loop(upstream, shop, monkeypatch):
    assert second_turn("Anthropic", upstream, monkeypatch, use(FIX))["cache_control"] == {"type": "ephemeral"}


def test_anthropic_is_not_asked_to_cache_a_single_request(upstream):
    call("delegate", task="Say ok", model="Anthropic-flash")
    assert "cache_control" not in str(upstream.requests[0].body)


@pytest.mark.parametrize("error", [refuse(500), lambda request: None, say("", reasoning_content="musing")])
def test_a_passing_error_behind_the_proxy_loses_no_turn(upstream, shop, monkeypatch, error):
    assert second_turn("DeepSeek", upstream, monkeypatch, use(FIX), error) == upstream.requests[1].body
    assert len(upstream.requests) == 3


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
