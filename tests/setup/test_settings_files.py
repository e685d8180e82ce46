"""Other programs' settings files stay whole."""

import json
import random
import re
import stat
from pathlib import Path

import json5
import pytest
from support.clients import THEIR_JSONC, install_program
from support.product import SERVER, offhand, write

from offhand.core.errors import DelegateError
from offhand.setup import registration, settings_file


def linked(home, name, text, mode):
    """Make this settings file a link into the user's dotfiles, and return the real one."""
    real = home / "dotfiles/settings.json"
    write({real: text})
    real.chmod(mode)
    (home / name).parent.mkdir()
    (home / name).symlink_to("../dotfiles/settings.json")
    return real


@pytest.fixture
def careless_add(home, programs):
    """Gemini's settings, after an `mcp add` that replaces the link with a file of its own writing."""
    real = linked(home, ".gemini/settings.json", THEIR_JSONC, 0o640)
    link = home / ".gemini/settings.json"
    added = json.dumps({"mcpServers": {"other": {"command": "true"}, "offhand": {"type": "its own default"}}})
    install_program(programs, "gemini", f"/bin/rm '{link}'; echo '{added}' > '{link}'")
    registration.install("gemini", SERVER, guards=False)
    return real


def test_a_careless_mcp_add_costs_no_link_mode_or_comment(home, careless_add):
    assert (home / ".gemini/settings.json").is_symlink()
    assert stat.S_IMODE(careless_add.stat().st_mode) == 0o640
    assert "// Keep this one." in careless_add.read_text()


def test_what_mcp_add_wrote_stays(careless_add):
    assert "its own default" in careless_add.read_text()


@pytest.mark.parametrize("mode", [0o600, 0o644])
def test_linked_settings_keep_their_link_and_mode(home, mode):
    real = linked(home, ".claude/settings.json", '{"model": "opus"}', mode)
    registration.install_reminder(SERVER)
    registration.uninstall()
    assert (home / ".claude/settings.json").is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == mode


@pytest.mark.parametrize(
    "text, message",
    [
        ('{\n  "permissions": {"deny": ["Read(.env)"],}\n}\n', "line 2, column 4[12]"),
        ('{\n  // Claude Code reads no comments.\n  "model": "opus"\n}\n', "line 2, column 3"),
        ("[]", "should hold a JSON object"),
        ('{"hooks": {"UserPromptSubmit": {"command": "mine"}}}', "`UserPromptSubmit` .* should be a list"),
        ('{"model": "caf\xe9"}'.encode("latin-1"), "UTF-8"),
    ],
)
def test_settings_with_a_mistake_are_named_and_left_alone(home, text, message):
    write({".claude/settings.json": text}, home)
    before = (home / ".claude/settings.json").read_bytes()
    done = offhand("setup", "--hook-only")
    assert done.returncode == 1
    assert re.search(message, done.stderr)
    assert "settings.json" in done.stderr
    assert (home / ".claude/settings.json").read_bytes() == before


def test_a_syntax_error_gives_its_place_but_never_quotes_a_key(home, stubs):
    write({".gemini/settings.json": '{\n  // Mine\n  "key" "sk-secret"\n}'}, home)
    with pytest.raises(DelegateError, match="line 3, column 9") as error:
        registration.install("gemini", SERVER, guards=False)
    assert "sk-secret" not in str(error.value)


def commented_json(chance, names):
    """A list and a table of these names, with a numbered comment or some space in any gap."""

    def gap():
        number = chance.randrange(10**9)
        return chance.choice(["", " ", "\n  ", f" // c{number}\n", f"\n// c{number}\r\n  ", f"/* c{number} */"])

    comma = chance.choice(["", ","]) if names else ""
    items = ",".join(f'{gap()}"{name}"' for name in names)
    members = ",".join(f'{gap()}"{name}": 1' for name in names)
    return f'{gap()}{{"list": [{items}{comma}{gap()}],{gap()}"table": {{{members}{comma}{gap()}}}}}{gap()}'


@pytest.mark.parametrize("seed", range(5))
def test_any_edit_of_a_commented_file_keeps_the_comments_around_it(seed):
    chance = random.Random(seed)
    for _ in range(40):
        text = commented_json(chance, chance.sample("abcdé", chance.randrange(5)))
        names = chance.sample("abcdé", chance.randrange(5))
        content = {"list": names, "table": {name: chance.choice([1, [2]]) for name in names}}
        edited = settings_file.rewritten(Path("settings.json"), text, content, comments=True)
        assert json5.loads(edited) == content
        assert sorted(re.findall(r"c\d+", edited)) == sorted(re.findall(r"c\d+", text))
