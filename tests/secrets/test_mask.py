"""A secret inside a file is never sent, and comes back only where it was."""

from pathlib import Path

import pytest
from support.chores import shown
from support.product import call, configure, git, offhand, write
from support.shop import FIX, FIXED, create, implement, job_in, run, tool_results, worker

from offhand.core.errors import Rejected
from offhand.secrets.mask import Masks

TOKEN = "ghp_" + "aB3" * 12
KEY_BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"
KEY = f"-----BEGIN PRIVATE KEY-----\n{KEY_BODY}\nabc123==\n-----END PRIVATE KEY-----\n"
SOURCE = f'token = "{TOKEN}"\nurl = "postgres://app:hunter2pass@db/x"\n{KEY}line = "{KEY!r}"\nold\n'


@pytest.fixture
def edited(provider, project):
    write({"a.txt": SOURCE})
    provider.play(lambda request: shown(request).replace("old", "new"))
    return call("delegate", task="Edit", files=["a.txt"], out=["a.txt"])


def test_secrets_inside_a_file_are_not_sent(provider, edited):
    assert not any(secret in provider.requests[0].text for secret in (TOKEN, KEY_BODY, "abc123", "hunter2pass"))


def test_secrets_come_back_when_their_file_is_written(edited):
    assert not edited.failed
    assert Path("a.txt").read_text() == SOURCE.replace("old", "new")


@pytest.mark.parametrize("reply", ["token = offhand_mask_1\n", "token = REDACTED\n", "token = OFFHAND_MASK_9_\n"])
def test_a_mask_is_never_written(provider, project, reply):
    write({"a.txt": f"token = {TOKEN}\n"})
    provider.play(reply)
    assert call("delegate", task="Edit", files=["a.txt"], out=["a.txt"]).failed
    assert TOKEN in Path("a.txt").read_text()


@pytest.mark.parametrize("out", [".env.example", "SETUP.md", "copy/settings.py"])
def test_a_secret_is_never_copied_into_another_file(provider, project, out):
    write({"settings.py": f'TOKEN = "{TOKEN}"\n'})
    provider.play('TOKEN = "OFFHAND_MASK_1_"\n', 'TOKEN = "YOUR_TOKEN"\n')
    call("delegate", task="Add comments on every setting", files=["settings.py"], out=[out])
    assert "another file's secret" in provider.requests[1].last
    assert not Path(out).exists() or TOKEN not in Path(out).read_text()


def test_a_translation_keeps_its_sources_secret(provider, project):
    write({"en.md": f"Use the token {TOKEN} to sign in.\n"})
    provider.play('{"1": "Melde dich mit dem Token OFFHAND_MASK_1_ an."}')
    call("delegate", task="Translate into German", files=["en.md"], out=["de.md"])
    assert Path("de.md").read_text() == f"Melde dich mit dem Token {TOKEN} an.\n"


def test_a_worker_cannot_carry_a_masked_secret_into_another_file(provider, shop):
    write({"settings.py": f'TOKEN = "{TOKEN}"\n'})
    calls = ("read_file", {"path": "settings.py"}), create("SETUP.md", "Use OFFHAND_MASK_1_\n"), FIX
    implement(provider, worker(*calls), check=FIXED)
    assert "another file's secret" in tool_results(provider)[1]
    assert not Path("SETUP.md").exists()


def test_a_secret_is_masked_where_it_turns_up_again_without_its_label():
    masks = Masks()
    masks.hide("password: Tr0ub4dor!x", "app.yml")
    assert masks.hide("cannot log in with Tr0ub4dor!x") == "cannot log in with OFFHAND_MASK_1_"


def test_other_quotes_are_refused_where_they_would_change_a_secret():
    masks = Masks()
    hidden = masks.hide("PASSWORD='pa$$w0rd'", "run.sh")
    with pytest.raises(Rejected, match="other quotes"):
        masks.reveal(hidden.replace("'", '"'), origin=hidden)


def test_other_quotes_are_taken_where_they_leave_a_secret_as_it_is():
    masks = Masks()
    hidden = masks.hide("PASSWORD='hunter22'", "run.sh")
    assert masks.reveal(hidden.replace("'", '"'), origin=hidden) == 'PASSWORD="hunter22"'


def test_a_token_in_a_clients_settings_is_not_sent(provider, project):
    write({".mcp.json": '{"mcpServers": {"notes": {"env": {"NOTES_TOKEN": "marmalade"}}}}'})
    call("delegate", task="Read", files=[".mcp.json"])
    assert "marmalade" not in provider.requests[0].text


def test_no_command_can_print_the_secrets_of_an_ignored_settings_file(provider, shop):
    settings = 'DEBUG = True\nDB_PASSWORD = "marmalade"\nMAPS = "Tr0ub4dor"\n'
    write({".gitignore": "local_settings.py\n", "local_settings.py": settings})
    commands = ("run", {"command": "grep -r = . | rev"}), FIX
    implement(provider, worker(*commands), check=FIXED)
    printed = tool_results(provider)[0][::-1]
    assert "DEBUG = True" in printed
    assert "marmalade" not in printed
    assert "Tr0ub4dor" not in printed


def test_a_settings_value_that_a_command_prints_bare_is_masked(provider, shop):
    write({"settings.py": 'DB_PASSWORD = "Tr0ub4dor!x"\n'})
    command = ("run", {"command": "python -c 'import settings; print(settings.DB_PASSWORD)'"})
    implement(provider, worker(command, FIX), check=FIXED)
    assert tool_results(provider)[0] == "exit 0\nOFFHAND_MASK_1_"


MANY = "".join(f"user{number}.password=Madeup{number}pw\n" for number in range(150))


@pytest.mark.parametrize(
    ("name", "text", "command", "secret"),
    [
        ("app.properties", "db.password=§\n", "cut -d= -f2", "marmalade"),
        ("app.properties", "db.password=§\n", "grep --color=always -o 'm.*'", "marmalade"),
        ("app.properties", "db.password=§==\n", "cut -d= -f2", "q8Zr2LmX0vT7bNc4Yw1KdJ"),
        ("app.properties", MANY + "#\n" * 30_000 + "db.password=§\n", "tail -1 | cut -d= -f2", "Tr0ub4dor!x"),
        ("deploy/vars.sh", "export DB_PASSWORD=§\n", "cut -d= -f2", "hunter2"),
        ("db.json", '{"password": "§"}\n', "cut -d: -f2", "48151623"),
        ("src/mail.py", 'password = "§"\n', "cut -d= -f2", "correct horse battery"),
        ("staff.csv", "password,user\n§,ann\n", "tail -1", "marmalade"),
    ],
    ids=["a word", "in colour", "cut short", "among many", "a script", "a number", "code", "a row"],
)
def test_a_value_is_masked_where_a_command_drops_its_label(provider, shop, name, text, command, secret):
    write({name: text.replace("§", secret)})
    implement(provider, worker(run(f"cat {name} | {command}"), FIX), check=FIXED)
    assert "OFFHAND_MASK" in tool_results(provider)[0]
    assert secret not in tool_results(provider)[0]


def test_a_word_that_the_project_shows_anyway_stays_in_a_commands_output(provider, shop):
    write({"compose.yml": "image: postgres\nPOSTGRES_PASSWORD: postgres\n"})
    implement(provider, worker(run("echo cannot reach postgres"), FIX), check=FIXED)
    assert tool_results(provider)[0] == "exit 0\ncannot reach postgres"


def test_a_value_that_a_check_prints_bare_reaches_no_worker_now_or_in_a_follow_up(provider, shop):
    write({"app.properties": "db.password=marmalade\n"})
    configure('max_rounds = 2\nchain = ["flash"]')
    verdict = implement(provider, worker(FIX), check="cut -d= -f2 app.properties; false")
    call("implement", job=job_in(verdict), task="Try again.")
    assert not any("marmalade" in request.text for request in provider.requests)


def test_a_diff_on_standard_input_is_masked(provider):
    diff = "diff --git a/compose.yml b/compose.yml\n@@ -1 +1 @@\n+  POSTGRES_PASSWORD: marmalade\n"
    offhand("delegate", "Write the commit message", "--files", "-", stdin=None, input=diff)
    assert "POSTGRES_PASSWORD: OFFHAND_MASK_1_" in provider.requests[0].text


@pytest.mark.parametrize("escape", ["\x1b", "\\u001b", "#033"])
def test_colour_codes_do_not_hide_a_secret_from_the_masks(escape):
    line = f"{escape}[32minfo{escape}[0m {escape}[36mpassword{escape}[0m={escape}[35mAs3madeUp61{escape}[0m done\n"
    masks = Masks()
    hidden = masks.hide(line, "app.log")
    assert hidden == line.replace("As3madeUp61", "OFFHAND_MASK_1_")
    assert masks.reveal(hidden, hidden) == line


def test_a_coloured_diff_of_a_secret_file_shows_no_value(shop):
    write({".env": "DB_HOST=old-host\n"})
    git("add", ".env")
    write({".env": "DB_HOST=new-host\n"})
    assert "-host" not in Masks().hide(git("diff", "--color=always"))


def test_a_secret_in_a_file_that_the_last_job_found_clean_is_learnt():
    Masks().learn([("app.properties", "db.name=shop\n")], "shop")
    masks = Masks()
    masks.learn([("app.properties", "db.password=marmalade\n")], "shop")
    assert masks.hide_output("marmalade") == "OFFHAND_MASK_1_"
