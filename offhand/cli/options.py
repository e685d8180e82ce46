"""What the commands share in declaring their arguments."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from offhand.core import paths

Handler = Callable[[argparse.Namespace], int]  # Its docstring is the command's help, and it returns the exit code.
AddOption = Callable[..., argparse.Action]
PATHS: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "PATH"}


class AddCommand(Protocol):
    def __call__(self, name: str, handler: Handler, hint: str | None = None) -> AddOption:
        """Declare a command. `hint` is shown below its help, and after a mistake in its arguments."""


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def folder(text: str) -> Path:
    return paths.real(Path(text).expanduser())
