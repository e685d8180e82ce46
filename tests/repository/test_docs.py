"""The manual's commands, settings, links and examples are the real ones."""

import asyncio
import re
import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest
from support.product import REPOSITORY, call, configure, server_module, write

from offhand.cli import commands as cli
from offhand.core import config
from offhand.implement.plans.plan import read_plan

PAGES = {path: path.read_text() for path in [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")]}
MANUAL = "\n".join(PAGES.values())
COMMANDS = cli.build_parser()._subparsers._group_actions[0].choices


def blocks(language, text=MANUAL):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


def test_every_command_shown_parses():
    shown = [line for block in blocks("sh") for line in block.splitlines() if line.startswith("offhand ")]
    assert len(shown) > 15
    for line in shown:
        cli.build_parser().parse_args(shlex.split(line, comments=True)[1:])


def test_every_option_named_in_the_text_exists():
    for name, rest in re.findall(r"`offhand ([a-z]+)([^`]*)`", MANUAL):
        assert set(re.findall(r"--[\w-]+", rest)) <= COMMANDS[name]._option_string_actions.keys()


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented(name):
    assert f"offhand {name}" in MANUAL
    assert [option for option in COMMANDS[name]._option_string_actions if option not in MANUAL + "-h --help"] == []


def test_the_settings_table_has_every_setting_with_its_default_and_variable():
    rows = re.findall(r"(?m)^\| `(\w+)` \| `(.*?)` \|(?: `(\w+)`)? \|", PAGES[REPOSITORY / "docs/configuration.md"])
    defaults = {name: tomllib.loads(f"x = {default}")["x"] for name, default, _ in rows}
    assert defaults == config.DEFAULTS
    assert {variable: name for name, _, variable in rows if variable} == config.VARIABLES


def test_the_tools_table_has_every_argument():
    rows = re.findall(r"(?m)^\| `(\w+)` \| (.*?) \| [^|]* \| (?:always|once)", PAGES[REPOSITORY / "docs/tools.md"])
    server = server_module()["server"]
    tools = asyncio.run(super(type(server), server).list_tools())
    documented = {name: re.findall(r"`(\w+)`", arguments) for name, arguments in rows}
    assert documented == {tool.name: list(tool.input_schema["properties"]) for tool in tools}


def test_the_example_settings_load():
    for block in blocks("toml"):
        configure(block)
        assert config.load() != config.Settings()


def test_the_example_plans_load():
    for block in blocks("markdown"):
        write({"plan.md": block})
        assert [bool(step.check and step.files) for step in read_plan(Path("plan.md"))] == [True, True]


def test_the_recipe_for_ci_gives_consent(provider):
    subprocess.run(["sh", "-c", next(block for block in blocks("sh") if "consent.json" in block)], check=True)
    assert call("delegate", task="Write", out=["a.txt"]).text.startswith("OK")


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            path = (page.parent / target).resolve() if target else page
            assert path.exists(), (page, target)
            headings = re.findall(r"(?m)^#+ (.*)", PAGES.get(path, ""))
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in anchors
