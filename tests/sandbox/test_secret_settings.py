"""Secret settings that git tracks are in the copy with stand-ins, and all other secret files stay out."""

import json
from pathlib import Path

import pytest
from support.product import commit_all, git, write
from support.shop import ADD_TEST, FIX, FIXED, implement, run, tool_results, worker
from support.workshop import checked

from offhand.secrets.mask import STAND_IN, without_secrets

pytestmark = pytest.mark.usefixtures("shop")

KEY = "Zq8vLm3XkT9pRb7nHc2Ve2Wi"
SETTINGS = f"CURRENCY=EUR\nPORT=5432\nSECRET_KEY={KEY}\nDB_PASSWORD=marmalade\n"


def track(files):
    write(files)
    commit_all(".")


@pytest.mark.parametrize("name", [".env.test", "tests/apps/.env"])
def test_a_test_that_loads_tracked_settings_passes(provider, name):
    track(
        {name: SETTINGS, "tests/test_env.py": f"def test_env():\n    assert 'CURRENCY=EUR' in open('{name}').read()\n"}
    )
    assert implement(provider, worker(FIX, ADD_TEST)).startswith("OK, landed")
    assert Path(name).read_text() == SETTINGS


@pytest.mark.parametrize("command", ["cat .env.test", "git show HEAD:.env.test"])
def test_the_copy_and_its_commit_have_stand_ins(command):
    track({".env.test": SETTINGS})
    expected = f"CURRENCY=EUR\nPORT=5432\nSECRET_KEY={STAND_IN}xxxxx\nDB_PASSWORD={STAND_IN}\n"
    assert checked(command).output == expected


def test_their_plain_values_are_not_masked_in_a_workers_output(provider):
    track({".env.test": SETTINGS})
    implement(provider, worker(run(". ./.env.test; echo $PORT"), FIX), check=FIXED)
    assert tool_results(provider)[0] == "exit 0\n5432"


@pytest.mark.parametrize("change", ["echo A=1 >> .env.test", "rm .env.test"])
def test_a_workers_change_to_them_never_lands(provider, change):
    track({".env.test": SETTINGS})
    assert ".env.test is a secret or private file" in implement(provider, worker(run(change), FIX), check=FIXED)
    assert Path(".env.test").read_text() == SETTINGS


def test_code_that_rests_on_a_stand_in_never_lands(provider):
    track({".env.test": SETTINGS})
    verdict = implement(provider, worker(run("grep DB_PASSWORD .env.test >> cart.py"), FIX), check=FIXED)
    assert "cart.py holds a mask in place of a secret" in verdict


def test_what_the_check_writes_into_them_never_lands(provider):
    track({".env.test": SETTINGS})
    verdict = implement(provider, worker(FIX), check=f"{FIXED} && echo A=1 >> .env.test")
    assert verdict.startswith("OK, landed uncommitted: cart.py +1 -1\n")
    assert Path(".env.test").read_text() == SETTINGS


def test_keys_and_untracked_denied_or_undecodable_settings_stay_out():
    rules = json.dumps({"permissions": {"deny": ["Read(./.env.denied)"]}})
    names = [".env.denied", "tests/key.pem", ".aws/prod.env", ".env.keys", "credentials.json"]
    track(dict.fromkeys(names, SETTINGS) | {".claude/settings.json": rules, ".env.wide": SETTINGS.encode("utf-16")})
    write({".env.local": SETTINGS})
    assert ".env.denied" in git("ls-files")
    assert checked("git ls-files; find . -type f").output.count("env") == 0
    assert checked("ls tests/key.pem || ls credentials.json").code


@pytest.mark.parametrize(
    ("name", "text", "secret"),
    [
        (".env", "export DATABASE_URL='postgres://app:marmalade@localhost:5432/test_db_1'\r\n", "marmalade"),
        (".env", f"NODE=https://mainnet.example.com/v3/{KEY}\n", KEY),
        (".env", f"# The old one was {KEY}\n", KEY),
        (".env", "MAIL=admin@example.com\nCHARSET=utf8mb4\nSMTP=Tr0ub4dor!3\nMODEL=gpt-4o-mini\n", "Tr0ub4dor!3"),
        (".npmrc", "auto-install-peers=true\n//registry.example.com/:_authToken=marmalade\n", "marmalade"),
        ("test.tfvars", 'region = "us-east-1"\ndb_password = "marmalade"\n', "marmalade"),
        ("config/secrets.yml", "test:\n  enabled: true\n  mailer: marmalade\n", "marmalade"),
        ("secrets.json", '{\n  "mail": {\n    "smtp": "marmalade",\n    "port": 25\n  }\n}\n', "marmalade"),
    ],
)
def test_only_the_secret_is_replaced(name, text, secret):
    replaced = without_secrets(text.encode(), name).decode()
    assert replaced == text.replace(secret, STAND_IN.ljust(len(secret), "x"))
