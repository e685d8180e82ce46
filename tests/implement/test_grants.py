"""What `--port`, `--env` and `--show` open to the check, and to nothing else."""

import asyncio
import os
import shlex
from pathlib import Path

import pytest
from support.product import configure, git, write
from support.service import listening
from support.shop import FIX, FIXED, create, grant, implement, report_of, run, tool_results, worker
from support.workshop import checked, sandbox_for

from offhand.core import running
from offhand.core.errors import DelegateError
from offhand.implement.check.checking import run_check

pytestmark = pytest.mark.usefixtures("shop")
ASK = "python -S -c 'import store; print(store.ask())'"
TOKEN = "Zq8vLm3Rt7YpKd41Ve2Wi"


@pytest.fixture(params=["in the sandbox", "without one"])
def either_way(request):
    if request.param == "without one":
        configure("sandbox = false")


def checked_with_ports(check):
    with sandbox_for(check, with_ports=True) as sandbox:
        return asyncio.run(run_check(sandbox, check))


def test_a_granted_port_reaches_the_service(provider, service):
    grant(ports=[service.port])
    assert implement(provider, worker(FIX), check=f"{ASK} && {FIXED}").startswith("OK, landed")
    assert service.heard == [b"ping", b"ping"]


def test_another_port_stays_closed(service):
    with listening() as other:
        grant(ports=[other.port])
        assert "ConnectionRefusedError" in checked_with_ports(ASK).output


def test_a_sandbox_has_no_ports_unless_it_asks(service):
    grant(ports=[service.port])
    assert "ConnectionRefusedError" in checked(ASK).output


def test_the_relay_carries_large_messages_side_by_side(service):
    grant(ports=[service.port])
    script = """from concurrent.futures import ThreadPoolExecutor
import store
print(set(ThreadPoolExecutor(4).map(store.ask, [b"x" * 3_000_000] * 4)) == {b"X" * 3_000_000})"""
    assert checked_with_ports(f"python -S -c {shlex.quote(script)}").output == "True\n"


def test_a_granted_port_without_its_service_is_refused_as_it_is_outside():
    with listening() as gone:
        write({"store.py": gone.client})
    grant(ports=[gone.port])
    assert checked_with_ports(ASK).traffic.refused


def test_a_job_with_a_port_waits_for_another(provider, service, monkeypatch):
    grant(ports=[service.port])
    monkeypatch.setattr("offhand.implement.implement._patience", lambda client: 0.3)
    with running.lock("ports"):
        assert implement(provider, worker(FIX), check=FIXED).startswith("RUNNING waiting for its turn")
    assert not provider.requests


def test_the_workers_commands_get_no_grant_but_its_run_of_the_check_does(provider, service, home, monkeypatch):
    write({"licence": "paid up\n"}, home)
    write({".env": "KIND=gold\n"})
    monkeypatch.setenv("SHOP_DB", "maria")
    grant(ports=[service.port], env=["SHOP_DB"], show=[f"{home}/licence", os.path.abspath(".env")])
    check = f"{ASK} && cat .env >kept.log && {FIXED}"
    own = f"{ASK}; echo ${{SHOP_DB:-no variable}}; cat ~/licence .env kept.log"
    assert implement(provider, worker(FIX, ("check", {}), run(own)), check=check).startswith("OK, landed")
    _, of_the_check, of_its_own = tool_results(provider)
    assert "PING" in of_the_check
    assert "ConnectionRefusedError" in of_its_own
    assert "no variable" in of_its_own
    assert of_its_own.count("No such file") == 3


def test_a_granted_variable_reaches_the_check_and_no_other_does(monkeypatch, either_way):
    monkeypatch.setenv("DB", "postgres")
    monkeypatch.setenv("OTHER", "1")
    grant(env=["DB"])
    assert checked('test "$DB$OTHER" = postgres').code == 0


def test_a_granted_variable_that_the_server_lacks_is_named(provider):
    grant(env=["SHOP_DB"])
    assert "granted, but not set where offhand runs: SHOP_DB" in implement(provider, worker(FIX), check=FIXED)


@pytest.mark.parametrize("name", ["~/licence/key", ".env", "config/.env.test"])
def test_a_shown_file_is_as_it_really_is(name, either_way):
    path = Path(name).expanduser().absolute()
    write({path: f"SECRET_KEY={TOKEN}\n"})
    git("add", ".")
    git("rm", "--cached", "--ignore-unmatch", ".env")
    grant(show=[str(path)])
    assert checked(f"grep -q {TOKEN} {name}").code == 0
    assert TOKEN in path.read_text()


def test_a_shown_file_cannot_be_written(home):
    write({"notes": "mine"}, home)
    grant(show=[f"{home}/notes"])
    assert "Read-only" in checked("echo theirs >~/notes").output


def test_a_shown_folder_does_not_hide_the_change(provider):
    write({"config/master.key": TOKEN, "config/routes.txt": "old"})
    grant(show=[os.path.abspath("config")])
    check = "test -s config/master.key && grep -q new config/routes.txt"
    assert implement(provider, worker(create("config/routes.txt", "new")), check=check).startswith("OK, landed")


def test_a_worktree_is_shown_the_projects_file(tmp_path, monkeypatch):
    write({".env": "A=1\n"})
    grant(show=[os.path.abspath(".env")])
    git("worktree", "add", "--detach", tmp_path / "tree")
    monkeypatch.chdir(tmp_path / "tree")
    assert checked("cat .env").output == "A=1\n"


def test_a_shown_link_is_followed(home):
    write({"shop.env": "A=1\n"}, home)
    Path(".env").symlink_to(home / "shop.env")
    grant(show=[os.path.abspath(".env"), f"{home}/shop.env"])
    assert checked("cat .env").output == "A=1\n"


def test_a_shown_file_that_has_become_a_link_opens_nothing(home):
    write({"diary": "private"}, home)
    grant(show=[os.path.abspath(".env")])
    Path(".env").symlink_to(home / "diary")
    with pytest.raises(DelegateError, match="now leads elsewhere"):
        checked("cat .env")


@pytest.mark.parametrize(
    ("command", "secret"),
    [
        ("echo $SEED", TOKEN),
        ("echo ${SEED:0:6}...${SEED: -5}", TOKEN[-5:]),
        ("echo $URL | tr :@ '  '", "opensesame"),
        ("cut -d= -f2 .env | tr -d '\"'", "correct horse"),
        ("cat ~/licence", "paid until May"),
    ],
)
def test_output_is_masked_by_what_is_exposed(home, monkeypatch, command, secret):
    monkeypatch.setenv("SEED", TOKEN)
    monkeypatch.setenv("URL", "postgres://shop:opensesame@localhost/shop")
    write({".env": 'PHRASE="correct horse"\n', home / "licence": "paid until May\n"})
    grant(env=["SEED", "URL"], show=[os.path.abspath(".env"), f"{home}/licence"])
    output = checked(command).output
    assert "withheld-by-offhand" in output
    assert secret not in output


def test_a_plain_word_that_the_project_has_too_is_left_readable(monkeypatch):
    monkeypatch.setenv("APP", "prices")
    grant(env=["APP"])
    assert checked("echo $APP").output == "prices\n"


def test_a_failing_test_tells_nobody_a_granted_value(provider, monkeypatch):
    monkeypatch.setenv("PHRASE", "correct horse")
    grant(env=["PHRASE"])
    configure('chain = ["flash"]\nmax_rounds = 1')
    test = "import os\n\ndef test_it():\n    assert os.environ['PHRASE'] == 'x'\n"
    verdict = implement(provider, worker(create("tests/test_it.py", test), ("check", {})))
    assert "test_it" in verdict
    assert "correct horse" not in verdict + report_of(verdict) + str([request.body for request in provider.requests])
