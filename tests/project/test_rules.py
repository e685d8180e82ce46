"""What is never read or written."""

import json
import os
import shutil

import pytest
from support.product import call, git, write


@pytest.mark.parametrize(
    "name",
    [".env", "app/.env.local", "prod.env", "ID_RSA", "tls/site.pem", "auth.json", "config/credentials.yml", ".npmrc"]
    + ["secrets/db_password", "terraform.tfstate", ".aws/config", ".git/info/note", ".my.cnf", "terraform.tfvars.json"]
    + ["secrets.prod.yaml", ".env~", "#.env#", ".env copy", "prod.env.bak", "site.key.orig", "credentials.json.1"],
)
def test_secret_files_are_never_read_or_written(provider, project, name):
    write({name: "hunter2", "plain.txt": "plain"})
    os.symlink(project / name, "innocent.txt")
    for arguments in ({"files": [name]}, {"files": ["innocent.txt"]}, {"out": [name]}):
        assert "secret" in call("delegate", task="Do it", **arguments).text
    assert not call("delegate", task="Read", files=["**/*"]).failed
    assert len(provider.requests) == 1
    assert "hunter2" not in provider.requests[0].text


@pytest.mark.parametrize(
    "name", [".env.example~", ".env.example", "secrets.py", "credentials/views.py", "app/[id].tsx", "monkey.txt"]
)
def test_names_that_only_look_secret_or_like_a_glob_are_read(provider, project, name):
    write({name: "harmless"})
    assert not call("delegate", task="Read", files=[name]).failed
    assert "harmless" in provider.requests[0].text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("src/secrets/Manager.cs", "class Manager {}"),
        ("locales/en/auth.json", '{"password": "Password", "login": "Login"}'),
        ("texts/auth.json", '{"password": "Enter your password", "login": "Sign in"}'),
        ("res/layout/activity_credentials.xml", '<EditText xmlns:android="android" android:inputType="textPassword"/>'),
        ("chart/templates/secret.yaml", "kind: Secret\ndata:\n  password: {{ .Values.password }}"),
        ("config/secrets.yml", "production:\n  secret_key_base: <%= ENV['SECRET_KEY_BASE'] %>"),
    ],
)
def test_a_doubtful_name_with_ordinary_content_is_sent_as_it_is(provider, project, name, text):
    write({name: text})
    call("delegate", task="Read", files=[name])
    assert text in provider.requests[0].text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("secrets.prod.yaml", "mailer: marmalade"),
        ("secrets/db", "bWFybWFsYWRlcw=="),
        ("auth.json", '{"http-basic": {"example.com": {"username": "ann", "password": "marmalade"}}}'),
        ("locales/en/token.json", '{"refresh": "q8Zr2LmX0vT7bNc4Yw1KdJ6h"}'),
    ],
)
def test_a_doubtful_name_with_secret_content_is_refused(provider, project, name, text):
    write({name: text})
    assert "is a secret or private file" in call("delegate", task="Read", files=[name]).text


def test_the_hooks_folder_in_another_letter_case_is_never_written(provider, project):
    git("config", "core.hooksPath", "scripts/hooks")
    assert "never writes it" in call("delegate", task="Write", out=["Scripts/hooks/pre-commit"]).text


@pytest.fixture
def outside(project, tmp_path):
    write({"outside/a.txt": "private"}, tmp_path)
    os.symlink(tmp_path / "outside", "link")
    return tmp_path / "outside"


@pytest.mark.parametrize("name", ["../outside/a.txt", "link/a.txt", "{outside}/a.txt", "link/*"])
def test_nothing_outside_the_project_is_read(provider, outside, name):
    result = call("delegate", task="Read", files=[name.format(outside=outside)])
    assert "outside every allowed project" in result.text
    assert not provider.requests


def test_a_log_outside_the_project_gets_a_next_step(provider, outside):
    result = call("delegate", task="Summarise", files=[str(outside / "a.txt")])
    assert "copy it into the project, or pipe it to `offhand delegate TASK --files -`" in result.text


def test_a_glob_over_the_limit_is_refused_with_its_count(provider, project):
    write({f"many/{number}.txt": "" for number in range(1001)})
    assert "many/* matches 1,001 files, over the limit of 1,000" in call("delegate", task="Read", files=["many/*"]).text


def test_nothing_outside_the_project_is_written(provider, outside):
    assert "outside" in call("delegate", task="Write", out=["link/b.txt"]).text
    assert not provider.requests


@pytest.mark.parametrize("rule", ["Read(./private/**)", "Read(private)", "Read(**/*.csv)", "Read(/private/*)", "Read"])
@pytest.mark.parametrize("where", ["home/.claude/settings.json", "project/.claude/settings.local.json"])
def test_claude_codes_deny_rules_hold(provider, project, tmp_path, rule, where):
    write({where: json.dumps({"permissions": {"deny": [rule]}}), "project/private/pay.csv": "1"}, tmp_path)
    assert "denied by Claude Code" in call("delegate", task="Read", files=["private/pay.csv"]).text


@pytest.fixture
def managed(tmp_path, monkeypatch):
    monkeypatch.setattr("offhand.project.deny_rules._MANAGED_FOLDERS", [tmp_path / "managed"])
    write({"pay.csv": "1"})


@pytest.mark.parametrize(
    "where",
    ["managed/managed-settings.json", "managed/managed-settings.d/20-pay.json", "home/.claude/remote-settings.json"],
)
def test_an_organisations_deny_rules_hold(provider, project, tmp_path, managed, where):
    write({where: json.dumps({"permissions": {"deny": ["Read(pay.csv)"]}})}, tmp_path)
    assert "denied by Claude Code" in call("delegate", task="Read", files=["pay.csv"]).text


def test_a_hidden_file_among_the_managed_settings_is_passed_over(provider, project, tmp_path, managed):
    write({"managed/managed-settings.d/._20-pay.json": b"\0\5\26\7"}, tmp_path)
    assert not call("delegate", task="Read", files=["pay.csv"]).failed


@pytest.mark.parametrize(
    "name", [".claude/settings.json", ".mcp.json", ".vscode/tasks.json", ".husky/pre-commit", "my-hooks/pre-push"]
)
def test_what_would_run_by_itself_is_never_written(provider, project, name):
    git("config", "core.hooksPath", "my-hooks")
    assert "never writes it" in call("delegate", task="Write", out=[name]).text
    assert not provider.requests


@pytest.mark.parametrize("repository", [True, False], ids=["in a repository", "without one"])
def test_globs_skip_what_git_ignores(provider, project, repository):
    write({".gitignore": "build/\n", "build/a.txt": "ignored", "src/a.txt": "wanted", "src/a.md": "other"})
    if not repository:
        shutil.rmtree(project / ".git")
    call("delegate", task="Read", files=["**/*.txt"])
    sent = provider.requests[0].text
    assert "wanted" in sent
    assert "ignored" not in sent
    assert "other" not in sent
