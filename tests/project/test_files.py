"""The user's files: what is never read or written, and what a write keeps."""

import json
import os
import random
from pathlib import Path

import pytest
from support.product import call, git, offhand, write

from offhand.project import landing, records

TOKEN = "ghp_" + "aB3" * 12
KEY_BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"
KEY = f"-----BEGIN PRIVATE KEY-----\n{KEY_BODY}\nabc123==\n-----END PRIVATE KEY-----\n"


def echo(request):
    return request.text.partition('">\n')[2].rpartition("</file>")[0]


@pytest.mark.parametrize(
    "name",
    [".env", "app/.env.local", "prod.env", "ID_RSA", "tls/site.pem", "auth.json", "config/credentials.yml", ".npmrc"]
    + ["secrets/db_password", "terraform.tfstate", ".aws/config", ".git/info/note"],
)
def test_secret_files_are_never_read_or_written(provider, project, name):
    write({name: "hunter2", "plain.txt": "plain"})
    os.symlink(project / name, "innocent.txt")
    for arguments in ({"files": [name]}, {"files": ["innocent.txt"]}, {"out": [name]}):
        assert "secret" in call("delegate", task="Do it", **arguments).text
    assert not call("delegate", task="Read", files=["**/*"]).failed
    assert len(provider.requests) == 1
    assert "hunter2" not in provider.requests[0].text


@pytest.mark.parametrize("name", [".env.example", "secrets.py", "credentials/views.py", "app/[id].tsx", "monkey.txt"])
def test_names_that_only_look_secret_or_like_a_glob_are_read(provider, project, name):
    write({name: "harmless"})
    assert not call("delegate", task="Read", files=[name]).failed
    assert "harmless" in provider.requests[0].text


def test_nothing_outside_the_project_is_reached(provider, project, tmp_path):
    write({"outside/a.txt": "private"}, tmp_path)
    os.symlink(tmp_path / "outside", "link")
    for name in ("../outside/a.txt", "link/a.txt", str(tmp_path / "outside/a.txt"), "link/*"):
        assert "outside every allowed project" in call("delegate", task="Read", files=[name]).text
    assert "outside" in call("delegate", task="Write", out=["link/b.txt"]).text
    assert not provider.requests


@pytest.mark.parametrize("rule", ["Read(./private/**)", "Read(private)", "Read(**/*.csv)", "Read(/private/*)", "Read"])
@pytest.mark.parametrize("where", ["home/.claude/settings.json", "project/.claude/settings.local.json"])
def test_claude_codes_deny_rules_hold(provider, project, tmp_path, rule, where):
    write({where: json.dumps({"permissions": {"deny": [rule]}}), "project/private/pay.csv": "1"}, tmp_path)
    assert "denied by Claude Code" in call("delegate", task="Read", files=["private/pay.csv"]).text


@pytest.mark.parametrize(
    "name", [".claude/settings.json", ".mcp.json", ".vscode/tasks.json", ".husky/pre-commit", "my-hooks/pre-push"]
)
def test_what_would_run_by_itself_is_never_written(provider, project, name):
    git("config", "core.hooksPath", "my-hooks")
    assert "never writes it" in call("delegate", task="Write", out=[name]).text
    assert not provider.requests


def test_globs_skip_what_git_ignores_with_or_without_a_repository(provider, project):
    write({".gitignore": "build/\n", "build/a.txt": "ignored", "src/a.txt": "wanted", "src/a.md": "other"})
    for _ in range(2):
        call("delegate", task="Read", files=["**/*.txt"])
        assert [word in provider.requests[-1].text for word in ("wanted", "ignored", "other")] == [True, False, False]
        records.remove(project / ".git")


def test_secrets_inside_a_file_are_masked_and_come_back(provider, project):
    source = f'token = "{TOKEN}"\nurl = "postgres://app:hunter2pass@db/x"\n{KEY}line = "{KEY!r}"\nold\n'
    write({"a.txt": source})
    provider.play(lambda request: echo(request).replace("old", "new"))
    assert not call("delegate", task="Edit", files=["a.txt"], out=["a.txt"]).failed
    assert not any(secret in provider.requests[0].text for secret in (TOKEN, KEY_BODY, "abc123", "hunter2pass"))
    assert Path("a.txt").read_text() == source.replace("old", "new")


@pytest.mark.parametrize("reply", ["token = offhand_mask_1\n", "token = REDACTED\n", "token = OFFHAND_MASK_9_\n"])
def test_a_mask_is_never_written(provider, project, reply):
    write({"a.txt": f"token = {TOKEN}\n"})
    provider.play(reply)
    assert call("delegate", task="Edit", files=["a.txt"], out=["a.txt"]).failed
    assert TOKEN in Path("a.txt").read_text()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"\xef\xbb\xbfone\r\ntwo", b"\xef\xbb\xbfone\r\n2"),
        (b"one\r\ntwo\r\n", b"one\r\n2\r\n"),
        (b"one\r\ntwo\nthree\n\n", b"one\r\n2\nthree\n\n"),
    ],
)
def test_a_rewrite_keeps_line_ends_bom_and_mode(provider, project, before, after):
    write({"run.sh": before})
    os.chmod("run.sh", 0o750)
    provider.play(lambda request: echo(request).replace("two", "2"))
    assert "+1 -1" in call("delegate", task="Edit", files=["run.sh"], out=["{path}"]).text
    assert Path("run.sh").read_bytes() == after
    assert os.stat("run.sh").st_mode & 0o777 == 0o750


@pytest.mark.parametrize("data", [b"caf\xe9", b"a\0b", "text".encode("utf-16")])
def test_a_file_that_is_not_utf8_is_named(provider, project, data):
    write({"odd.txt": data})
    result = call("delegate", task="Read", files=["odd.txt"])
    assert result.failed
    assert "odd.txt is" in result.text
    assert not provider.requests


@pytest.mark.parametrize("files", [["a.txt"], []])
def test_the_users_save_wins(provider, project, files):
    write(dict.fromkeys(files, "old\n"))
    provider.play(lambda request: write({"a.txt": "mine\n"}, project) or "the model's")
    assert "CONFLICT" in call("delegate", task="Edit", files=files, out=["a.txt"]).text
    assert Path("a.txt").read_text() == "mine\n"


def test_nothing_is_overwritten_unread_except_our_own_last_write(provider, project):
    provider.play("first", "second", "third")
    assert not call("delegate", task="Write", out=["a.txt"]).failed
    assert not call("delegate", task="Write", out=["a.txt"]).failed
    write({"a.txt": "second\nand mine\n"})
    assert "Add it to `files`" in call("delegate", task="Write", out=["a.txt"]).text


def test_undo_restores_a_job_and_refuses_a_changed_file(provider, project):
    write({"a.txt": "a\n", "b.txt": "b\n"})
    call("delegate", task="Edit", files=["*.txt"], out=["{path}", "new/{name}"])
    write({"b.txt": "mine\n"})
    undone = offhand("undo")
    assert undone.returncode == 1
    assert "b.txt changed" in undone.stdout
    assert (Path("a.txt").read_text(), Path("b.txt").read_text()) == ("a\n", "mine\n")
    assert not Path("new").exists()
    assert "not a job id" in offhand("undo", "../..").stderr


def test_undo_gets_past_a_job_that_was_refused_or_put_back_by_hand(provider, project):
    write({"b.txt": "b\n"})
    call("delegate", task="Write", out=["a.txt"])
    call("delegate", task="Edit", files=["b.txt"], out=["b.txt", "c.txt"])
    write({"b.txt": "mine\n"})
    os.remove("c.txt")
    earlier = offhand("undo").stdout.rpartition("offhand undo ")[2].strip()
    assert offhand("undo", earlier).stdout.startswith(f"removed {project / 'a.txt'}\n")
    write({"b.txt": "b\n"})
    assert offhand("undo").returncode == 0
    assert "Nothing to undo" in offhand("undo").stderr


@pytest.mark.parametrize("seed", range(20))
def test_undo_restores_every_byte(tmp_path, seed):
    chance, root = random.Random(seed), Path.cwd()

    def content():
        return chance.choice(
            [None, landing.Content(chance.randbytes(chance.randrange(300)), chance.choice([0o600, 0o755]))]
        )

    def snapshot():
        return {path: landing.content(path) for path in root.rglob("*") if path.is_file()}

    paths = [root / name for name in ("a", "b/c", "b/d/e", "ü f")]
    landing.land("00000000", [landing.Change(path, None, content()) for path in paths])
    before = snapshot()
    landing.land("11111111", [landing.Change(path, before.get(path), content()) for path in paths])
    assert landing.undo("11111111")[1] == []
    assert snapshot() == before


def test_an_undo_record_of_format_one_still_opens(home):
    write({"a.txt": "new"})
    mode = os.stat("a.txt").st_mode & 0o777
    stored = {"v": 1, "changes": [[os.path.abspath("a.txt"), ["b2xk", mode], ["bmV3", mode]]], "new_folders": []}
    write({".local/state/offhand/jobs/0123abcd/undo-1.json": json.dumps(stored)}, home)
    assert offhand("undo").returncode == 0
    assert Path("a.txt").read_text() == "old"


@pytest.mark.parametrize("out", [".env.example", "SETUP.md", "copy/settings.py"])
def test_a_secret_is_never_copied_into_another_file(provider, project, out):
    write({"settings.py": f'TOKEN = "{TOKEN}"\n'})
    provider.play('TOKEN = "OFFHAND_MASK_1_"\n', 'TOKEN = "YOUR_TOKEN"\n')
    call("delegate", task="Add comments on every setting", files=["settings.py"], out=[out])
    assert "another file's secret" in provider.requests[1].last
    assert not Path(out).exists() or TOKEN not in Path(out).read_text()


def test_a_translation_keeps_its_sources_secret(provider, project):
    write({"en.md": f"Use the token {TOKEN} to sign in.\n"})
    provider.play("Melde dich mit dem Token OFFHAND_MASK_1_ an.\n")
    call("delegate", task="Translate into German", files=["en.md"], out=["de.md"])
    assert Path("de.md").read_text() == f"Melde dich mit dem Token {TOKEN} an.\n"


def test_a_file_that_offhand_only_edited_is_not_its_own(provider, project):
    write({"CHANGELOG.md": "# Changes\n\n- A frist release.\n"})
    provider.play("# Changes\n\n- A first release.\n", "# Something else\n")
    call("delegate", task="Fix typos", files=["CHANGELOG.md"], out=["CHANGELOG.md"])
    assert "Add it to `files`" in call("delegate", task="Write a changelog", out=["CHANGELOG.md"]).text
    assert Path("CHANGELOG.md").read_text() == "# Changes\n\n- A first release.\n"
