"""Have a scripted worker make a repository's real commits through `implement`, sound and then damaged.

    python bench/replay.py run REPOSITORY --check "go test ./..." --results FILE
    python bench/replay.py report FILE

The repository needs its dependencies installed, and is only read: the work is done in a clone.
"""

import argparse
import ast
import asyncio
import base64
import difflib
import itertools
import json
import os
import re
import statistics
import subprocess
import time
from collections import Counter
from pathlib import Path
from random import Random

import rig
from ast_grep_py import SgRoot
from damage import LANGUAGES, Commit
from support.product import SERVER, git
from support.provider import Provider, use
from support.shop import create, edit, run

from offhand.formats.grammars import grammar_of
from offhand.implement.evaluation.commits import read_commit
from offhand.project.change import data_of
from offhand.sandbox import toolchains
from offhand.workers.toolbox import CALLS_PER_TURN

DEPENDENCIES = ("node_modules", ".venv")


def tool_calls(name, before, after, whole):
    """How a worker would make this change. `whole`: by writing the file again."""
    if after is None:
        return [run(f"rm '{name}'")]
    sides = (before or b"") + after
    if b"\r" in sides or b"\0" in sides or sides.decode(errors="replace").encode() != sides:
        return [run(f"mkdir -p '{Path(name).parent}'; base64 -d > '{name}' <<< {base64.b64encode(after).decode()}")]
    if not before or whole:
        return [create(name, after.decode())]
    text = before.decode()
    old = text.splitlines(keepends=True)
    new = after.decode().splitlines(keepends=True)
    calls = []
    # From the end, so that the lines above each hunk are still the old ones, and can be added until it is unique.
    for tag, start, end, new_start, new_end in reversed(difflib.SequenceMatcher(None, old, new).get_opcodes()):
        if tag == "equal":
            continue
        lines = text.splitlines(keepends=True)
        for context in itertools.count(1):
            above = "".join(lines[max(start - context, 0) : start])
            below = "".join(lines[end : end + context])
            found = above + "".join(old[start:end]) + below
            if found.strip() and text.count(found) == 1:
                break
        replacement = above + "".join(new[new_start:new_end]) + below
        calls.append(edit(name, found, replacement))
        text = text.replace(found, replacement)
    return calls


def worker(calls):
    """Makes the calls, and answers any rejection with no further change."""

    def model(request):
        made = sum(message["role"] == "tool" for message in request.body["messages"])
        return use(*calls[made : made + CALLS_PER_TURN]) if made < len(calls) else "Done."

    return model


def parses(name, data):
    suffix = Path(name).suffix
    if suffix in LANGUAGES and suffix != ".py":
        return not SgRoot(data.decode(errors="replace"), grammar_of(name).name).root().find(kind="ERROR")
    try:
        return suffix != ".py" or bool(ast.parse(data))
    except SyntaxError:
        return False


class Replay:
    def __init__(self, source, check, provider, env):
        self.source = source
        self.check = check
        self.provider = provider
        self.clone = Path(env["PWD"])
        self.env = env
        git("fetch", "-q", source, "HEAD", cwd=self.clone)
        (self.clone / ".git/info/exclude").write_text("\n".join(DEPENDENCIES))
        for name in DEPENDENCIES:
            if (source / name).is_dir():
                (self.clone / name).symlink_to(source / name)

    def latest_commits(self, count):
        """The latest that change code, whatever else they do. Oldest first, so that no cache knows the next."""
        code = [f"*{suffix}" for suffix in LANGUAGES]
        listed = git(
            "rev-list", "--no-merges", "--min-parents=1", f"-{count}", "FETCH_HEAD", "--", *code, cwd=self.clone
        )
        return listed.split()[::-1]

    def check_out(self, revision, changes=None):
        git("checkout", "-qf", revision, cwd=self.clone)
        git("clean", "-qfd", cwd=self.clone)
        for name, data in (changes or {}).items():
            path = self.clone / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if data is not None:
                path.write_bytes(data)

    def check_passes(self):
        """As the user would run it: outside the sandbox, with their caches."""
        programs = [f"{self.clone}/.venv/bin", f"{self.clone}/node_modules/.bin", self.env["PATH"]]
        env = self.env | {"PATH": os.pathsep.join(programs), "PYTHONPATH": f"{self.clone}/src{os.pathsep}{self.clone}"}
        command = ["timeout", "60", "bash", "-c", self.check]
        return subprocess.run(command, cwd=self.clone, env=env, capture_output=True).returncode == 0

    def job(self, server, task, before, after, whole=False):
        calls = [
            call
            for name in after
            if after[name] != before[name]
            for call in tool_calls(name, before[name], after[name], whole)
        ]
        self.provider.play(worker(calls))
        verdict = server.call("implement", task=task, check=self.check)
        while verdict.startswith("RUNNING"):
            verdict = server.call("implement", job=re.search(r'job="(\w+)"', verdict)[1])
        return verdict

    def sound(self, server, revision, task, before, after):
        """None if the commit fails its own check."""
        self.check_out(f"{revision}^")
        self.check_passes()
        started = time.perf_counter()
        verdict = self.job(server, task, before, after)
        row = {"verdict": verdict, "job_seconds": time.perf_counter() - started}
        prompts = [request.last for request in self.provider.requests if request.body["messages"][-1]["role"] == "user"]
        row["sent_back"] = prompts[1:2]
        if verdict.startswith("BLOCKED"):
            row["accepted"] = server.call("implement", job=re.search(r"job (\w{8})", verdict)[1], accept=True)
        row["differs"] = [name for name, data in after.items() if data != _read(self.clone / name)]
        self.check_out(f"{revision}^", after)
        started = time.perf_counter()
        passes = self.check_passes()
        row["check_seconds"] = time.perf_counter() - started
        return row if passes else None

    def damaged(self, server, revision, task, before, variant):
        kind, after, with_own_tests = variant
        self.check_out(f"{revision}^")
        row = {"damage": kind, "verdict": self.job(server, task, before, after, whole=kind == "elided in a rewrite")}
        if row["verdict"].startswith("OK,"):
            row["diff"] = git("diff", revision, cwd=self.clone)[:3000]
            landed = {name: _read(self.clone / name) for name in after}
            own_tests = {name: data for name, data in with_own_tests.items() if data != after[name]}
            self.check_out(f"{revision}^", landed | own_tests)
            unparsed = [name for name, data in landed.items() if data and not parses(name, data)]
            row["exposed"] = bool(unparsed) or not self.check_passes()
        return row

    def rows(self, server, revision, variants):
        real = asyncio.run(read_commit(self.clone, revision, max_files=1000))
        if not real:
            return
        before = {change.path.as_posix(): data_of(change.before) for change in real.changes}
        after = {change.path.as_posix(): data_of(change.after) for change in real.changes}
        task = real.message
        commit = Commit(before, after)
        language = Counter(LANGUAGES[Path(name).suffix] for name in after if Path(name).suffix in LANGUAGES)
        about = {"project": self.source.name, "commit": revision[:8], "language": language.most_common(1)[0][0]}
        rig.allow(self.env, run=True)
        row = self.sound(server, revision, task, before, after)
        yield about | {"changes_tests": commit.changes_tests} | (row or {"fails_its_check": True})
        if row and commit.changes_tests:  # Without a test, no variant could be a plain OK.
            rig.allow(self.env, 'max_rounds = 1\nchain = ["flash"]\ncheck_timeout = 60', run=True)
            for variant in itertools.islice(commit.variants(Random(revision)), variants):
                yield about | self.damaged(server, revision, task, before, variant)


def _read(path):
    return path.read_bytes() if path.is_file() else None


def replay(args):
    with Provider() as provider, rig.new_user(provider) as env:
        del env["PYTHONPYCACHEPREFIX"]
        env |= toolchains.variables()
        player = Replay(args.repository.resolve(), args.check, provider, env)
        with rig.Server(SERVER, env) as server, args.results.open("a") as results:
            for revision in player.latest_commits(args.commits):
                for row in player.rows(server, revision, args.damaged):
                    print(json.dumps(row), file=results, flush=True)
                    print(row["commit"], row.get("damage", "sound"), row.get("verdict", "fails its own check")[:60])


def outcome(row):
    if row.get("accepted", "").startswith("OK"):
        return "after accept"
    if row["verdict"].startswith("OK,"):
        return "plain OK"
    if row["verdict"].startswith("OK"):
        return "too long to show" if "too long to show" in row["verdict"] else "shown whole"
    return "not landed"


def report(args):
    rows = [json.loads(line) for line in args.results.read_text().splitlines()]
    sound = [row for row in rows if "job_seconds" in row]
    damaged = [row for row in rows if "damage" in row]
    print(f"{len(sound)} commits of {len({row['project'] for row in sound})} projects: {_tally(sound)}")
    settled = sum(outcome(row) in ("plain OK", "shown whole") for row in sound)
    print(f"  {settled} need no further call ({settled / len(sound):.0%})")
    print(f"  {sum('fails_its_check' in row for row in rows)} more fail their own check, and are left out")
    print(f"  those that change tests: {_tally([row for row in sound if row['changes_tests']])}")
    for row in sound:
        if row["sent_back"]:
            print(f"  sent back: {row['project']} {row['commit']}: {' '.join(row['sent_back'][0].split())[:240]}")
    for language in sorted({row["language"] for row in sound}):
        own = [row for row in sound if row["language"] == language]
        ratio = statistics.median(row["job_seconds"] / row["check_seconds"] for row in own)
        within = sum(row["job_seconds"] <= 3 * row["check_seconds"] + 1 for row in own)
        print(f"{language}: {_tally(own)}; job to check {ratio:.2f}x (median); {within} of {len(own)} within 3x + 1 s")
    print(f"{len(damaged)} damaged variants, {sum(row.get('exposed', 0) for row in damaged)} exposed and a plain OK")
    for kind in sorted({row["damage"] for row in damaged}):
        own = [row for row in damaged if row["damage"] == kind]
        print(f"  {kind}: {_tally(own)}; exposed and a plain OK: {sum(row.get('exposed', 0) for row in own)}")


def _tally(rows):
    return ", ".join(f"{count} {name}" for name, count in sorted(Counter(map(outcome, rows)).items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    running = commands.add_parser("run", help="replay a repository, and add to the results")
    running.add_argument("repository", type=Path)
    running.add_argument("--check", required=True, help="the command that runs its tests")
    running.add_argument("--results", type=Path, required=True, help="a file of JSON lines")
    running.add_argument("--commits", type=int, default=12, help="how many of the latest that change code")
    running.add_argument("--damaged", type=int, default=12, help="variants of each commit that changes a test")
    running.set_defaults(handler=replay)
    reporting = commands.add_parser("report", help="sum up the results")
    reporting.add_argument("results", type=Path)
    reporting.set_defaults(handler=report)
    args = parser.parse_args()
    args.handler(args)


if __name__ == "__main__":
    main()
