"""The manual's commands, settings, links and examples are the real ones."""

import asyncio
import re
import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest
from support.product import REPOSITORY, call, configure, offhand, server_module, write
from support.shop import edit, grant, worker

from offhand.cli import commands as cli
from offhand.core import config
from offhand.implement.plans.plan import read_plan

PAGES = {path: path.read_text("utf-8") for path in [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")]}
MANUAL = "\n".join(text for path, text in PAGES.items() if path.name not in ("CHANGELOG.md", "SKILL.md"))
EVERY_PAGE = "\n".join(PAGES.values())
COMMANDS = cli.build_parser()._subparsers._group_actions[0].choices


def blocks(language, text=EVERY_PAGE):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


def test_every_command_shown_parses():
    shown = [line for block in blocks("sh") for line in block.splitlines() if line.startswith("offhand ")]
    assert len(shown) > 15
    for line in shown:
        cli.build_parser().parse_args(shlex.split(line, comments=True)[1:])


def test_every_option_named_in_the_text_exists():
    for name, rest in re.findall(r"`offhand ([a-z]+)([^`]*)`", EVERY_PAGE):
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


def test_the_tables_of_arguments_have_every_argument_of_each_tool():
    server = server_module()["server"]
    tools = asyncio.run(super(type(server), server).list_tools())
    arguments = [list(tool.input_schema["properties"]) for tool in tools]
    tables = re.findall(r"(?ms)^\| Argument \| Meaning \|\n(.*?)\n\n", MANUAL)
    first_columns = ["".join(row.split("|")[1] for row in table.splitlines()) for table in tables]
    documented = [re.findall(r"`(\w+)`", column) for column in first_columns]
    assert sorted(documented) == sorted(filter(None, arguments))


def test_the_manual_can_be_read_in_one_sitting():
    assert len(MANUAL.split()) <= 12_000


def test_the_readmes_receipt_is_what_implement_prints(shop, provider):
    command, *shown = blocks("console", PAGES[REPOSITORY / "README.md"])[0].splitlines()
    write({"cart.py": "def total(prices, discount=0):\n    return sum(prices)\n", "conftest.py": ""})
    write({"tests/test_cart.py": "from cart import total\n\n\ndef test_a(): ...\n\n\ndef test_b(): ...\n"})
    grant(check="pytest -q")
    test = "def test_discount():\n    assert total([100, 200], discount=50) == 250\n\n\ndef test_b"
    fix = edit("cart.py", "sum(prices)", "sum(prices) - discount")
    provider.play(worker(fix, edit("tests/test_cart.py", "def test_b", test)))
    printed = offhand(*shlex.split(command)[2:]).stdout.splitlines()
    assert printed[:-1] == shown[:-1]  # The last line has the cost and the job's id.


def test_each_page_that_the_code_names_exists():
    sources = [*REPOSITORY.glob("*.py"), *REPOSITORY.glob("offhand/**/*.py")]
    named = {name for source in sources for name in re.findall(r"docs/[\w-]+\.md", source.read_text("utf-8"))}
    assert named
    assert [name for name in named if not (REPOSITORY / name).exists()] == []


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
    figures = REPOSITORY / "bench/README.md"
    pages = PAGES | {figures: figures.read_text("utf-8")}
    for page, text in pages.items():
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            path = (page.parent / target).resolve() if target else page
            assert path.exists(), (page, target)
            headings = re.findall(r"(?m)^#+ (.*)", pages.get(path, ""))
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in anchors
