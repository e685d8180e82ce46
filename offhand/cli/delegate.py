"""`offhand delegate`."""

import argparse
import sys
from pathlib import Path

from offhand.cli.arguments import PATHS, AddCommand, positive
from offhand.cli.output import run_tool
from offhand.core.config import MAX_INPUT_BYTES
from offhand.core.request import Request, Tool


def add_commands(add_command: AddCommand) -> None:
    option = add_command("delegate", delegate, hint="Put TASK first, since a list of paths takes every word after it.")
    option("task", metavar="TASK", help="what to do; - reads it from stdin")
    option("--files", **PATHS, help="paths or globs to read")
    option("--out", **PATHS, help="may use {path}, {stem} or {name}")
    option("--model", default="auto", help="an alias or a model name (default: auto)")
    option("--max-tokens", type=positive, default=0, metavar="N", help="cap the length of each answer")


def delegate(args: argparse.Namespace) -> int:
    """hand a chore to a cheap model"""
    task = sys.stdin.read(MAX_INPUT_BYTES + 1) if args.task == "-" else args.task
    request = Request(
        Tool.DELEGATE, Path.cwd(), task, files=args.files, out=args.out, model=args.model, max_tokens=args.max_tokens
    )
    return run_tool(request)
