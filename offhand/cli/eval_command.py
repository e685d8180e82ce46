"""`offhand eval`."""

import argparse
import asyncio
import json
import sys
from collections import defaultdict
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from offhand.cli.options import AddCommand, names, positive
from offhand.cli.output import printable, with_progress
from offhand.core import config, paths
from offhand.core.call import Call
from offhand.core.errors import DelegateError
from offhand.core.request import Request, Tool
from offhand.core.wording import brief, plural
from offhand.setup import terminal

if TYPE_CHECKING:
    from offhand.implement.evaluation.trials import Evaluation, Trial


def add_commands(add_command: AddCommand) -> None:
    option = add_command("eval", evaluate)
    option("--check", default="", metavar="CMD", help="the command that runs the tests (default: the project's)")
    option("--commits", type=positive, default=10, metavar="N", help="how many of the latest small commits (10)")
    option("--model", type=names, action="extend", default=[], metavar="NAME", help="try this one; repeat to compare")
    option("--json", action="store_true", help="print the rows and the totals as JSON")


def evaluate(args: argparse.Namespace) -> int:
    """try your models on this project's own commits; it changes nothing"""
    from offhand.implement import preflight
    from offhand.implement.evaluation.trials import Evaluation
    from offhand.implement.job import Job

    settings = config.load()
    job = Job.new(settings, paths.real(Path.cwd()))
    job.chain = args.model or job.chain
    project = asyncio.run(preflight.open_for_job(settings, job))
    check = args.check.strip() or preflight.usual_check(job.folder)
    if not check:
        raise DelegateError("Name the command that runs the tests, as --check CMD.")
    if sys.stdin.isatty():
        cap = f"This spends up to ${settings.max_job_usd:.2f} in all (`max_job_usd`)"
        with redirect_stdout(sys.stderr):  # Standard output may be JSON.
            if not terminal.confirm(f"{cap} on {plural(args.commits, 'commit')}. Go on?"):
                raise DelegateError("Nothing was run.")
    call = Call(settings, Request(Tool.EVAL, job.folder))
    evaluation = Evaluation(call, project, check, args.model)
    try:
        with_progress(call, evaluation.run(args.commits))
    finally:  # After Ctrl-C or an error, the trials that have been paid for are still shown.
        if evaluation.trials or evaluation.skipped:
            print(json.dumps(_as_json(evaluation), indent=2) if args.json else printable(_as_text(evaluation)))
    return 0 if evaluation.trials else 1


def _totals(trials: list["Trial"]) -> dict[str, Any]:
    return {
        "commits": len({trial.commit for trial in trials}),
        "solved": len({trial.commit for trial in trials if trial.solved}),
        "cost_usd": round(sum(trial.cost_usd for trial in trials), 6),
        "seconds": round(sum(trial.seconds for trial in trials), 1),
        "turns": sum(trial.turns for trial in trials),
    }


def _totals_by_model(evaluation: "Evaluation") -> dict[str, dict[str, Any]]:
    by_model = defaultdict(list)
    for trial in evaluation.trials:
        by_model[trial.model if evaluation.models else "Your workers"].append(trial)
    return {model: _totals(trials) for model, trials in by_model.items()}


def _as_json(evaluation: "Evaluation") -> dict[str, Any]:
    return _totals(evaluation.trials) | {
        "skipped": len(evaluation.skipped),
        "skipped_commits": evaluation.skipped,
        "models": _totals_by_model(evaluation),
        "rows": list(map(vars, evaluation.trials)),
    }


def _as_text(evaluation: "Evaluation") -> str:
    lines = []
    width = max((len(trial.model) for trial in evaluation.trials), default=0)
    for trial in evaluation.trials:
        outcome = f"{'solved' if trial.solved else 'not solved':<10}  {trial.verdict:<13}"
        effort = f"${trial.cost_usd:.4f} {trial.seconds:5.0f} s {trial.turns:4} turns"
        columns = [trial.commit[:8], trial.model.ljust(width), outcome, effort, brief(trial.subject, 40)]
        lines.append("  ".join(columns))
        if trial.cause:
            lines.append(f"{'':10}{brief(trial.cause, 160)}")
    lines += [f"{commit[:8]}  skipped: {why}" for commit, why in evaluation.skipped.items()]
    lines.append("")
    for model, totals in _totals_by_model(evaluation).items():
        effort = f"${totals['cost_usd']:.4f}, {totals['seconds']:.0f} s, {plural(totals['turns'], 'turn')}"
        lines.append(f"{model} solved {totals['solved']} of {plural(totals['commits'], 'commit')}: {effort}.")
    if evaluation.skipped:
        lines.append(f"Skipped: {plural(len(evaluation.skipped), 'commit')}, whose tests do not fail and then pass.")
    return "\n".join(lines)
