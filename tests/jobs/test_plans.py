"""Plans: reading them, running them, and having them reviewed."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from support.product import call, configure, git, offhand, write
from support.provider import refuse
from support.shop import create, worker

from offhand.core.errors import DelegateError
from offhand.jobs.plan import read_plan

PLAN = """## First
files: a.txt, src/*.py
do: Make a
done-when: `test -f a.txt`

## Second
files: b.txt
do: Make b
done-when: `test -f a.txt && test -f b.txt`
"""
SPELLINGS = {
    "capitals": re.sub(r"(?m)^[\w-]+:", lambda label: label[0].upper(), PLAN),
    "bullets": re.sub(r"(?m)^(?=[fd])", "- ", PLAN),
    "bold": re.sub(r"(?m)^([\w-]+):", r"* **\1:**", PLAN),
    "bold inside": re.sub(r"(?m)^([\w-]+):", r"1. __\1__ :", PLAN).replace("done-when", "Done when"),
    "windows": "\ufeff" + PLAN.replace("\n", "\r\n"),
    "rules": PLAN.replace("\n\n##", "\n---\n##"),
    "underlined": re.sub(r"## (.*)", r"\1\n------", PLAN),
    "lists": PLAN.replace("files: a.txt, src/*.py", "files:\n  - `a.txt` (new)\n  - `src/*.py`"),
    "fenced": PLAN.replace("`test -f a.txt`", "\n```sh\n$ test -f a.txt\n```"),
    "remark": PLAN.replace("`test -f a.txt`", "`test -f a.txt` prints nothing"),
}


def steps(text):
    write({"plan.md": text})
    return [replace(step, line=0) for step in read_plan(Path("plan.md"))]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_plan_reads_the_same_however_it_is_typed(spelling):
    assert steps(SPELLINGS[spelling]) == steps(PLAN)
    assert [(it.task, it.check, it.files) for it in steps(PLAN)][0] == (
        "Make a",
        "test -f a.txt",
        ["a.txt", "src/*.py"],
    )


def test_a_title_is_context_and_a_fenced_example_is_no_step():
    first, _ = steps("# Big idea\n\nKeep it small.\n\n" + PLAN.replace("Make a", "Make a\n```\n## No\ndo: not\n```"))
    assert "Keep it small." in first.task
    assert "do: not" in first.task


def test_any_other_document_is_one_step():
    text = "# Idea\n## Tasks\n- call `total()`\n## Out of scope\n- `rm -rf x`\n"
    text += "## Checks\n- `total()` is 3\n- `make a` passes\n"
    (step,) = steps(text + "```sh\nmake b\n```\n")
    assert step.check == "make a && make b"
    assert "Out of scope" in step.task


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("do: Make b\n", "", 6),
        ("`test -f a.txt`", "the tests pass", 4),
        ("`test -f a.txt`", "`make` prints `ok`", 4),
        ("## Second\n", "", 6),
        ("files: b", "flies: b", 7),
        ("files: b", "files b", 7),
        ("files: b", "- **Files** - `c d`, src/ and b", 7),
        ("done-when: `test -f a.txt`", "Done when `test -f a.txt`", 4),
        ("## Second", "## Step 2\nforgotten\n## Third", 6),
    ],
)
def test_a_malformed_plan_is_refused_with_its_line(old, new, line):
    with pytest.raises(DelegateError, match=f"line {line}:"):
        steps(PLAN.replace(old, new))


def test_a_sentence_that_starts_like_a_label_is_prose():
    (step,) = steps("## One\ndo: Tidy up.\nFiles a.py and b.py are old.\ndone-when: `true`\n")
    assert step.task.endswith("are old.")
    assert step.files == []


def builder(request):
    return worker(create("a.txt" if "Make a" in request.text else "b.txt", "made\n"))(request)


@pytest.fixture
def run(provider, project, tmp_path):
    provider.play(builder)

    def running(*arguments, plan=PLAN):
        write({"plan.md": plan}, tmp_path)
        done = offhand("run", tmp_path / "plan.md", "--json", *arguments)
        verdict = json.loads(done.stdout)
        assert verdict["exit_code"] == done.returncode
        assert Path(verdict["report"]).is_file()
        return verdict

    return running


def programs(settings="", **scripts):
    tables = (f"[workers.{name}]\ncommand = {json.dumps(['sh', '-c', script])}" for name, script in scripts.items())
    configure("\n".join([settings, *tables]))


def test_steps_run_in_order_and_hooks_hear_of_it(run, tmp_path):
    programs(judge="""echo '{"verdict": "ok", "findings": []}'""")
    verdict = run("--verify", "judge", "--on-event", f"cat >> {tmp_path}/events; exit 1")
    assert (verdict["status"], verdict["exit_code"], verdict["files"]) == ("OK", 0, ["a.txt", "b.txt"])
    events = [json.loads(line)["event"] for line in (tmp_path / "events").read_text().splitlines()]
    assert events == ["run_start", "attempt", "verify", "attempt", "verify", "run_end"]


def test_a_hanging_hook_never_stops_a_run(run):
    assert run("--on-event", "grep -q run_start && sleep 999")["status"] == "OK"


def test_steps_that_passed_land_and_the_rest_are_listed(run):
    verdict = run(
        "--max-rounds", "1", plan=PLAN.replace("test -f b.txt", "false") + "## Third\ndo: More\ndone-when: `true`"
    )
    assert (verdict["status"], verdict["exit_code"]) == ("PARTIAL", 2)
    assert "not done: Second, Third" in verdict["text"]
    assert git("status", "--porcelain") == "?? a.txt\n"


def test_a_later_step_that_undoes_an_earlier_one_is_noticed(run):
    verdict = run(plan=PLAN.replace("`test -f a.txt`", "`test -f a.txt -a ! -f b.txt`"))
    assert verdict["unverified"]
    assert "`First` no longer passes" in verdict["text"]


def test_a_bad_plan_or_chain_exits_1_before_any_spend(run, provider):
    assert "line 6: `Second` has neither" in run(plan=PLAN.rpartition("done-when")[0])["text"]
    assert run(plan="")["exit_code"] == run("--chain", "nobody")["exit_code"] == 1
    assert not provider.requests


@pytest.mark.parametrize("script", ["echo 'usage limit reached'; exit 1", "true", "sleep 99"])
def test_a_worker_that_cannot_work_is_followed_by_the_next_on_a_clean_copy(run, script):
    programs("worker_timeout = 3", first=script if script == "true" else f"touch litter; {script}")
    verdict = run("--chain", "first,flash", plan=PLAN.partition("\n\n")[0])
    assert verdict["files"] == ["a.txt"]
    assert "by flash (after first)" in verdict["text"]
    assert ("first" in offhand("cooldown").stdout) == (script != "true")


def test_findings_go_back_for_repair_and_a_reviewer_changes_nothing(run, provider, tmp_path):
    def model(request):
        if request.model == "qwen":
            assert "+made" in request.text
            assert "Done." not in request.text
            return 'Hm.\n```json\n{"verdict": "ok", "findings": []}\n```'
        return builder(request)

    verdicts = ['{"verdict": "ok"}', '{"verdict": "incomplete", "findings": ["a.txt is thin"]}']
    programs(picky=f"echo spoiled > a.txt; mkdir {tmp_path}/once && echo '{verdicts[1]}' || echo '{verdicts[0]}'")
    provider.play(model)
    verdict = run("--verify", "qwen,picky", plan=PLAN.partition("\n\n")[0])
    assert verdict["status"] == "OK"
    assert Path("a.txt").read_text() == "made\n"
    assert any("a.txt is thin" in request.last for request in provider.requests if request.model == "deepseek")
    assert re.search(
        r"disagree\.\n- ok: qwen\n- incomplete: picky.*reviewers agree", Path(verdict["report"]).read_text(), re.S
    )


@pytest.mark.parametrize(
    "reply", [refuse(500), "Looks fine!", '{"verdict": "great"}', '{"verdict": "ok", "findings": 1}']
)
def test_without_its_review_nothing_lands_until_verify_finishes_the_job(run, provider, reply):
    def model(request):
        return (
            (reply if "+++ b/b.txt" in request.text else '{"verdict": "ok"}')
            if request.model == "qwen"
            else builder(request)
        )

    provider.play(model)
    verdict = run("--verify", "qwen")
    assert verdict["exit_code"] == 3
    assert "patch is kept" in verdict["text"]
    assert not git("status", "--porcelain")
    provider.play('{"verdict": "ok", "findings": []}')
    finished = offhand("verify", verdict["job"])
    assert finished.returncode == 0
    assert "; by deepseek" in finished.stdout
    assert len(provider.requests) == 1
    assert git("status", "--porcelain") == "?? a.txt\n?? b.txt\n"
    assert "no review pending" in offhand("verify", verdict["job"]).stderr


def test_implement_takes_a_plan_from_the_project_or_the_clients_folder_only(provider, project, home):
    provider.play(builder)
    write({".claude/plans/p.md": PLAN, "diary.md": PLAN}, home)
    assert "outside every allowed project" in call("implement", task=str(home / "diary.md")).text
    assert call("implement", task="~/.claude/plans/p.md").text.startswith("OK, landed uncommitted: a.txt +1 -0, b.txt")


def test_a_chain_whose_last_program_hangs_is_a_timeout(run):
    programs("worker_timeout = 0.3", slow="sleep 99")
    assert run("--chain", "slow")["status"] == "TIMEOUT"
