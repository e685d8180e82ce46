"""A setting that is wrong is named, and one that changes is reread."""

import pytest
from support.chores import ask
from support.product import configure


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DELEGATE_MODEL_MAP", "flash=x"),
        ("DELEGATE_MODEL_MAP", '["x"]'),
        ("DELEGATE_TIMEOUT", "soon"),
        ("DELEGATE_TIMEOUT", "nan"),
        ("DELEGATE_TIMEOUT", "-1"),
        ("DELEGATE_NO_LOG", "maybe"),
        ("DELEGATE_BASE_URL", "localhost:4000"),
        ("DELEGATE_API_KEY", "two\nlines"),
    ],
)
def test_a_bad_variable_is_named(provider, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    result = ask()
    assert result.failed
    assert name in result.text
    assert not provider.requests


@pytest.mark.parametrize("line", ["timout = 3", 'parallel = "8"', 'chain = "mimo"', "prices.x = {input = 1}"])
def test_a_bad_line_in_the_settings_is_named(provider, line):
    configure(line)
    result = ask()
    assert result.failed
    assert f"`{line.split()[0].removesuffix('.x')}`" in result.text


@pytest.mark.parametrize("table", ["", "[model_map]", "[workers.codex]", "[prices.flash]\ninput = 1\noutput = 1"])
def test_a_misspelt_or_misplaced_setting_is_never_passed_over(provider, table):
    configure(f'{table}\nstronger = "mimmo"')
    assert "`stronger`" in ask().text
    assert ("above the first [table]" if table else "one of the aliases") in ask().text


def test_the_model_map_file_wins_and_is_reread(provider, home, monkeypatch):
    monkeypatch.setenv("DELEGATE_MODEL_MAP", '{"flash": "from-variable"}')
    ask()
    (home / ".claude").mkdir()
    (home / ".claude/delegate-model-map.json").write_text('\ufeff{"flash": "from-file"}\r\n', "utf-8")
    ask()
    assert [request.model for request in provider.requests] == ["from-variable", "from-file"]
