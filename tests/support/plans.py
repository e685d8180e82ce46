"""A plan of two steps, a scripted worker for it, and `offhand run`."""

import json
from pathlib import Path

from support.product import configure, offhand, write
from support.shop import create, worker

PLAN = """## First
files: a.txt, src/*.py
do: Make a
done-when: `test -f a.txt`

## Second
files: b.txt
do: Make b
done-when: `test -f a.txt && test -f b.txt`
"""
FIRST_STEP = PLAN.partition("\n\n")[0]


def builder(request):
    return worker(create("a.txt" if "Make a" in request.text else "b.txt", "made\n"))(request)


def run_plan(*arguments, plan=PLAN):
    """The verdict of `offhand run --json`, for a plan that lies outside the project."""
    path = Path.cwd().parent / "plan.md"
    write({path: plan})
    done = offhand("run", path, "--json", *arguments)
    verdict = json.loads(done.stdout)
    assert verdict["exit_code"] == done.returncode
    assert Path(verdict["report"]).is_file()
    return verdict


def define_shell_workers(settings="", **scripts):
    tables = (f"[workers.{name}]\ncommand = {json.dumps(['sh', '-c', script])}" for name, script in scripts.items())
    configure("\n".join([settings, *tables]))
