"""How each feature's time and memory grow with its input, through each interface."""

import math
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from rig import in_turns, timed

# isort: split
from support.product import git

from offhand.core.config import Settings
from timings import interfaces, workloads
from timings.interfaces import through_command, through_mcp, user_with
from timings.row import Row, growth


def features():
    for name, workload_at in workloads.TOOLS.items():
        yield growth(f"MCP: {name}", through_mcp, workload_at)
    for name, workload_at in (workloads.TOOLS | workloads.COMMANDS).items():
        yield growth(f"Command: {name}", through_command, workload_at)
    yield growth("Command: Undo, 20 files", interfaces.undoing, workloads.comments)
    yield growth("Command: Check, 400 files", interfaces.through_a_terminal, workloads.comparison)


def large_jobs():
    def seconds(workload):
        return through_mcp(workload).seconds

    catalogues = (partial(seconds, make(10)) for make in (workloads.yaml_messages, workloads.json_messages))
    yield Row("MCP: 10,000 messages in YAML", "JSON", in_turns(3, *catalogues), 2)

    forty = workloads.comments(2)
    slow = replace(forty, model=lambda request: time.sleep(1) or forty.model(request))
    ideal = math.ceil(len(forty.files) / Settings.parallel)
    yield Row("MCP: 40 files, 1 s model", "the ideal", in_turns(3, partial(seconds, slow), lambda: ideal), 1.3)

    def checkout():
        with user_with(job) as env:
            return timed(git, "worktree", "add", "--detach", Path(env["HOME"], "other"), cwd=env["PWD"])

    job = workloads.code_change(10)
    yield Row("MCP: implement, 4,000 files", "`git worktree add`", in_turns(3, partial(seconds, job), checkout), 10)
