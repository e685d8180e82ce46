"""The tables that define command-line workers."""

import re
from dataclasses import fields

import pytest
import tomlkit
from support.product import REPOSITORY, configure
from support.workers import PRESETS, SECRET, define

from offhand.core import config
from offhand.core.errors import DelegateError
from offhand.workers.programs import Program, hosted_programs, programs

DOCS = (REPOSITORY / "docs/workers.md").read_text()


@pytest.mark.parametrize(
    ("table", "key"),
    [
        ({"comand": ["a"]}, "comand"),
        ({"vendor": "x"}, "command"),
        ({"command": "a --print"}, "command"),
        ({"command": []}, "command"),
        ({"command": ["./in-the-project.sh"]}, "command"),
        ({"command": ["a", "--key={key}"]}, "command"),
        ({"command": ["a"], "billing": "free"}, "billing"),
        ({"command": ["a"], "key": SECRET}, "key"),
        ({"command": ["a"], "key": "ANTHROPIC_API_KEY"}, "key"),
        ({"command": ["a"], "key_file": "~/key"}, "key"),
        ({"command": ["a"], "key": "K", "key_file": "key.txt"}, "key_file"),
        ({"command": ["a"], "env": {"A": 1, "B": SECRET}}, "env"),
        ({"command": ["a"], "hide": [".."]}, "hide"),
        ({"command": ["a"], "quota": ["("]}, "quota"),
        ({"command": ["a"], "quota": ["spent|"]}, "quota"),
        ({"like": "mine"}, "like"),
        ({"like": "claude-ollama", "pro": "big:cloud"}, "billing"),
    ],
)
def test_a_bad_table_is_refused_by_worker_and_key(table, key):
    with pytest.raises(DelegateError, match=rf"`{key}` of \[workers.mine\]") as caught:
        programs(config.Settings(workers={"mine": table}))
    assert SECRET not in str(caught.value)


def test_each_preset_is_a_table_that_a_user_could_write():
    tables = tomlkit.parse((REPOSITORY / "offhand/workers/presets.toml").read_text()).unwrap()
    define({"prices": tables["prices"]}, **{f"my-{name}": table for name, table in tables["workers"].items()})
    known = programs(config.load())
    assert all(known[f"my-{name}"].command == preset.command for name, preset in PRESETS.items())


def test_no_preset_has_the_name_of_an_alias():
    assert not PRESETS.keys() & set(config.ALIASES)


def test_a_table_changes_single_keys_and_variables_of_a_preset():
    define(**{"claude-zai": {"flash": "other", "env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}}})
    changed = programs(config.load())["claude-zai"]
    preset = PRESETS["claude-zai"]
    assert changed.model("flash") == "other"
    assert changed.model("pro") == preset.pro
    assert changed.env == preset.env | {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}


def test_consent_names_hosted_programs_only():
    define(mine={"command": ["a"]})
    labels = hosted_programs(config.load(), ["codex", "claude-ollama", "deepseek", "mine"])
    assert labels == {"OpenAI (through codex)", "mine's provider"}


def test_the_docs_name_every_key_and_preset():
    keys = [field.name for field in fields(Program)[1:]]
    assert [name for name in [*PRESETS, *keys] if f"`{name}`" not in DOCS] == []


def test_the_examples_in_the_docs_load():
    examples = re.findall(r"```toml\n(.*?)```", DOCS, re.S)
    assert examples
    for example in examples:
        configure(example)
        settings = config.load()
        assert set(settings.chain + settings.reviewers) <= {*programs(settings), *config.ALIASES}
