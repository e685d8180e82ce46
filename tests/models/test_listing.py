"""Only what the endpoint serves is asked."""

from support.chores import ask

WINDOWS = [{"id": "kimi", "max_input_tokens": 100_000}, {"id": "qwen", "max_input_tokens": 900_000}]


def test_only_served_aliases_whose_window_fits_are_picked(provider):
    provider.models = WINDOWS
    assert ask(task="word " * 120_000).text.endswith("[qwen: long input]")


def test_input_that_fits_no_window_is_refused(provider):
    provider.models = WINDOWS
    assert "fit no served model" in ask(task="word " * 900_000).text


def test_an_endpoint_with_one_model_just_works(provider):
    provider.models = ["llama3:8b"]
    assert not ask().failed
    assert not ask(model="mimo").failed
    assert [request.model for request in provider.requests] == ["llama3:8b"] * 2


def priced(alias, usd, window):
    info = {"input_cost_per_token": usd / 1e6, "output_cost_per_token": usd / 1e6, "max_input_tokens": window}
    return {"model_name": alias, "litellm_params": {"model": f"maker/{alias}"}, "model_info": info}


def test_long_input_goes_to_the_cheapest_model_whose_window_fits(provider):
    provider.models = []
    provider.deployments = [priced("kimi", 0.9, 262_000), priced("flash", 0.1, 131_000), priced("qwen", 0.2, 990_000)]
    assert ask(task="word " * 120_000).text.endswith("[qwen: long input]")
