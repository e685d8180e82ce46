"""The encoding of a command's standard streams."""

import io
import os
import sys


def prepare_streams() -> None:
    if sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING"):
        # A console takes any character. A pipe would get the old code page, and the agent at its end reads UTF-8.
        for stream in (sys.stdin, sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors=stream.errors)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A verdict must print, whatever the terminal's encoding.
