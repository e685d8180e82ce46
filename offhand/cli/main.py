"""The command line: arguments, printing and exit codes."""

import argparse
import asyncio
import io
import json
import math
import runpy
import signal
import sys
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from offhand import __version__, bundled
from offhand.cli.setup import add_setup_commands, names
from offhand.core import config, ledger
from offhand.core.call import Call, Reply, ticking
from offhand.core.errors import DelegateError
from offhand.models import catalogue, cooldown
from offhand.project import consent, landing
from offhand.reports import savings

if TYPE_CHECKING:
    from offhand.jobs.job import Job

T = TypeVar("T")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if message.endswith(("required: TASK", "required: QUESTION")):
            message += ". Put it first, since a list of paths takes every word after it."
        # argparse would exit 2, which `offhand run` keeps for a step that failed.
        self.exit(1, f"{self.prog}: {message}\nSee `{self.prog} --help`.\n")


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(prog="offhand", description="Hand chores to cheap models. With no command, serve MCP on stdio.")
    parser.add_argument("--version", action="version", version=f"offhand {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, handler: Callable[[argparse.Namespace], int]) -> Callable[..., argparse.Action]:
        """Add a command, with its handler's docstring as help, and return the way to give it arguments."""
        added = commands.add_parser(name, help=handler.__doc__, description=handler.__doc__)
        added.set_defaults(handler=handler)
        return added.add_argument

    add_setup_commands(command)
    option = command("allow", allow)
    option("dir", nargs="?", default=".", metavar="DIR", help="a folder of the project (default: this one)")
    option("--run", action="store_true", help="also allow `implement` and `offhand run`, which run commands")
    option("--revoke", action="store_true", help="take consent back (with --run: only for running commands)")
    option = command("delegate", delegate)
    option("task", metavar="TASK", help="what to do; - reads it from stdin")
    option("--files", nargs="+", action="extend", default=[], metavar="PATH", help="paths or globs to read")
    option("--out", nargs="+", action="extend", default=[], metavar="PATH", help="may use {path}, {stem} or {name}")
    option("--model", default="auto", help="an alias or a model name (default: auto)")
    option("--max-tokens", type=positive, default=0, metavar="N", help="cap the length of each answer")
    option = command("research", research)
    option("question", metavar="QUESTION")
    option("--paths", nargs="+", action="extend", default=[], metavar="PATH", help="look only here")
    option("--dir", default=".", help="the project (default: this folder)")
    option = command("run", run)
    option("plan", metavar="PLAN.md")
    option("--cwd", default=".", metavar="DIR", help="the project (default: this folder)")
    option("--chain", type=names, metavar="A,B", help="workers to try, in order")
    option("--max-rounds", type=positive, metavar="N", help="tries for each worker at each step")
    option("--tier", choices=["flash", "pro"], default="flash", help="which of a worker's models to use")
    verify_option = command("verify", verify)
    verify_option("job", metavar="JOB")
    for each in (option, verify_option):
        each("--verify", type=names, metavar="A,B|none", help="the reviewers")
        each("--on-event", default="", metavar="CMD", help="a shell command that gets each event as JSON on stdin")
        each("--json", action="store_true", help="print the verdict as JSON")
    command("undo", undo)("job", nargs="?", metavar="JOB", help="a job's id (default: this project's latest)")
    option = command("cooldown", rest)
    option("name", nargs="?", metavar="NAME", help="a worker, alias, model or provider (default: list them)")
    option("--minutes", type=positive, metavar="N", help="leave it alone for this long")
    option("--clear", action="store_true", help="use it again now")
    option = command("savings", show_savings)
    option("ledgers", nargs="*", type=Path, metavar="LEDGER", help="ledgers to sum (default: your own)")
    option("--days", type=positive, metavar="N", help="only the last N days")
    option("--json", action="store_true", help="print the figures as JSON")
    option("--html", type=Path, metavar="FILE", help="write a self-contained page")
    return parser


def main(arguments: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A verdict must print, whatever the terminal's encoding.
    args = build_parser().parse_args(arguments)
    try:
        landing.recover()
        return int(args.handler(args))
    except (DelegateError, OSError) as error:
        print(printable(str(error)), file=sys.stderr)
        return 1
    except (KeyboardInterrupt, asyncio.CancelledError):
        print("Stopped.", file=sys.stderr)
        return 130


def printable(text: str) -> str:
    """A model's text must not steer the terminal."""
    return text.translate({code: "?" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"})


def with_progress(call: Call, work: Awaitable[T]) -> T:
    """Run a call, with a bar on a terminal and a line for each new stage of a job elsewhere."""
    shown = ""

    async def draw(_: int) -> None:
        nonlocal shown
        if sys.stderr.isatty():
            bar = f"[{'#' * (20 * call.done // call.total):<20}] {call.done}/{call.total} " if call.total else ""
            print(f"\r\033[K{bar}{printable(call.status)[:48]}", end="", file=sys.stderr, flush=True)
        elif call.kind == "implement" and call.status != shown:
            print(printable(shown := call.status), file=sys.stderr)

    async def watched() -> T:
        with ticking(draw, every=0.2):
            return await work

    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        return asyncio.run(watched())
    finally:
        print("\r\033[K" * sys.stderr.isatty(), end="", file=sys.stderr)


def show(call: Call, work: Coroutine[Any, Any, Reply]) -> int:
    reply = with_progress(call, ledger.recorded(call, work))
    stream = sys.stderr if reply.failed else sys.stdout
    print(printable(reply.text) if stream.isatty() else reply.text, file=stream)
    return 1 if reply.failed else 2 if reply.partial else 0


def allow(args: argparse.Namespace) -> int:
    """let offhand read and write a project's files; asks on a terminal"""
    from offhand.workers.programs import hosted_programs

    folder = Path(args.dir).expanduser().resolve()
    root = consent.project_of(folder)
    if args.revoke:
        covering = {path: grant for path, grant in consent.grants().items() if root.is_relative_to(path)}
        for path, grant in covering.items():
            consent.record(path, replace(grant, run=False) if args.run else None)
        print(f"Revoked for {', '.join(map(str, covering))}." if covering else f"{root} was not allowed.")
        return 0
    if not folder.is_dir():
        raise DelegateError(f"{folder} is not a folder.")
    if not sys.stdin.isatty():
        raise DelegateError("`offhand allow` asks a person, so it needs a terminal. For CI, see docs/security.md.")
    settings = config.load()
    try:
        where = asyncio.run(catalogue.destinations(settings))
    except DelegateError:
        where = {f"{settings.url} (not answering now) and whatever is behind it"}
    where |= hosted_programs(settings, settings.named_workers) if args.run else set()
    print(consent.question(root, where, args.run), "[y/N] ", end="", flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise DelegateError("Not allowed.")
    consent.give(root, where, args.run)
    print(f"Allowed. Restart your agent for it to see `research`{' and `implement`' * args.run}.")
    return 0


def delegate(args: argparse.Namespace) -> int:
    """hand a chore to a cheap model"""
    task = sys.stdin.read(config.MAX_INPUT_BYTES + 1) if args.task == "-" else args.task
    kind = ledger.chore_kind(args.files, args.out)
    call = Call(config.load(), kind, {"task": task, "files": args.files, "out": args.out})
    run_delegate = runpy.run_path(str(bundled("server.py")))["run_delegate"]
    return show(call, run_delegate(call, Path.cwd(), task, args.files, args.out, args.model, args.max_tokens))


def research(args: argparse.Namespace) -> int:
    """ask a question about the repository, and get checked citations"""
    from offhand.jobs.research import run_research

    call = Call(config.load(), "research", {"question": args.question, "paths": args.paths})
    return show(call, run_research(call, Path(args.dir).expanduser().resolve(), args.question, args.paths))


def run(args: argparse.Namespace) -> int:
    """carry out a Markdown plan; exits 0 passed, 1 bad plan or settings, 2 a step failed, 3 review pending"""
    from offhand.jobs.job import Job

    job = Job.new(config.load(), Path(args.cwd).expanduser().resolve())
    job.plan, job.tier = str(Path(args.plan).expanduser().absolute()), args.tier
    job.chain, job.rounds = args.chain or job.chain, args.max_rounds or job.rounds
    return carry_out(job, args)


def verify(args: argparse.Namespace) -> int:
    """finish a job whose review is pending"""
    from offhand.jobs.job import Job

    if (job := Job.load(args.job)).waits_for != "review":
        raise DelegateError(f"Job {job.id} has no review pending.")
    for reviewer in job.reviewers:  # Asking to verify says that they should be tried now.
        cooldown.start(reviewer, 0)
    return carry_out(job, args)


def carry_out(job: "Job", args: argparse.Namespace) -> int:
    from offhand.jobs.pipeline import run_job

    if args.verify:
        job.reviewers = [] if args.verify == ["none"] else args.verify
    call = Call(config.load(), "implement", [job.plan])
    verdict = with_progress(call, run_job(call, job, args.on_event))
    print(json.dumps(vars(verdict), indent=2) if args.json else printable(verdict.text))
    return verdict.exit_code


def undo(args: argparse.Namespace) -> int:
    """take back what a job wrote"""
    root = consent.checkout_of(Path.cwd())
    if not (jobs := [args.job] if args.job else landing.jobs_to_undo(root)):
        raise DelegateError(f"Nothing to undo in {root}.")
    undone, refused = landing.undo(jobs[0])
    lines = [f"{'restored' if change.after else 'removed'} {change.path}" for change in undone]
    lines += [f"refused: {why}" for why in refused]
    lines.append(f"Job {jobs[0]} is {'not wholly ' * bool(refused)}taken back.")
    if refused and jobs[1:]:
        lines.append(f"For the job before it, run: offhand undo {jobs[1]}")
    print("\n".join(lines))
    return int(bool(refused))


def rest(args: argparse.Namespace) -> int:
    """show, set or clear the rest that a failing worker is given"""
    if (args.minutes and args.clear) or (args.minutes and not args.name):
        raise DelegateError("Give NAME with either --minutes N or --clear.")
    if args.minutes:
        require_worker(args.name)
        cooldown.start(args.name, args.minutes * 60)
    elif args.clear:
        resting = cooldown.active()
        if args.name and resting and args.name not in resting:
            raise DelegateError(f"{args.name} is not cooling down. These are: {', '.join(resting)}.")
        for name in [args.name] if args.name else resting:
            cooldown.start(name, 0)
    left = [f"{name}: {math.ceil(s / 60)} min" for name, s in cooldown.active().items() if args.name in (None, name)]
    print("\n".join(left) or f"{args.name or 'Nothing'} is {'not ' * bool(args.name)}cooling down.")
    return 0


def require_worker(name: str) -> None:
    from offhand.workers.programs import programs

    settings = config.load()
    known = [*config.ALIASES, *settings.model_map, *programs(settings)]
    if name not in known:
        listed = asyncio.run(catalogue.listed(settings)).values()
        if not any(name in (model.id, model.real, model.provider) for model in listed):
            raise DelegateError(f"Nothing is called {name}. Choose a served model, or one of: {', '.join(known)}.")


def show_savings(args: argparse.Namespace) -> int:
    """show what delegating saved or lost"""
    settings = config.load()
    summary = savings.summarise(settings, args.ledgers, args.days)
    if args.html:
        from offhand.reports.page import write_page

        write_page(summary, args.html)
        print(f"Wrote {args.html}.", file=sys.stderr)
    print(json.dumps(savings.as_json(summary), indent=2) if args.json else savings.as_text(summary, settings))
    return 0
