"""`offhand delegate`."""

import argparse
import os
import stat
import sys
from pathlib import Path

from offhand.cli.options import PATHS, AddCommand, positive
from offhand.cli.output import run_tool
from offhand.core.config import MAX_INPUT_BYTES
from offhand.core.errors import DelegateError
from offhand.core.request import Request, Tool


def add_commands(add_command: AddCommand) -> None:
    option = add_command("delegate", delegate, hint="Put TASK first, since a list of paths takes every word after it.")
    option("task", metavar="TASK", help="what to do; - reads it from stdin")
    option("--files", **PATHS, help="paths or globs to read; - is stdin")
    option("--out", **PATHS, help="may use {path}, {dir}, {stem} or {name}")
    option("--context", **PATHS, help="files that every job is shown and none rewrites")
    option("--kind", default="", help="translate, annotate or edit (default: chosen from the paths and the task)")
    option("--model", default="auto", help="an alias or a model name (default: auto)")
    option("--max-tokens", type=positive, default=0, metavar="N", help="cap the length of each answer")


def delegate(args: argparse.Namespace) -> int:
    """hand a chore to a cheap model"""
    if args.task == "-" and "-" in args.files:
        raise DelegateError("Standard input can be the task or a file, not both.")
    reads_stdin = args.task == "-" or "-" in args.files
    if not reads_stdin and not args.files and _is_piped_into():  # Not an error: a script's loop may own that pipe.
        print("Standard input is not read. To send it, add `--files -`.", file=sys.stderr)
    request = Request(
        Tool.DELEGATE,
        Path.cwd(),
        sys.stdin.read(MAX_INPUT_BYTES + 1) if args.task == "-" else args.task,
        files=args.files,
        out=args.out,
        context=args.context,
        stdin=_piped() if "-" in args.files else None,
        kind=args.kind,
        model=args.model,
        max_tokens=args.max_tokens,
    )
    return run_tool(request)


def _is_piped_into() -> bool:
    return stat.S_ISFIFO(os.fstat(sys.stdin.fileno()).st_mode)


def _piped() -> bytes:
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)
    if len(data) > MAX_INPUT_BYTES:
        raise DelegateError(f"Standard input is over the limit of {MAX_INPUT_BYTES // 10**6} MB. Send less.")
    if not data.strip():
        raise DelegateError("Standard input is empty. Pipe something in, as in `git diff | offhand delegate …`.")
    return data
