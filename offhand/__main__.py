"""The `offhand` command: the server when it has no arguments, else the command line."""

import gc
import runpy
import sys

from offhand import bundled


def main() -> None:
    if sys.argv[1:]:
        sys.exit(_run_command())
    runpy.run_path(str(bundled("server.py")), run_name="__main__")


def _run_command() -> int:
    gc.set_threshold(50_000)  # Most commands only import and end, and would collect garbage in vain.
    from offhand.cli import commands  # Clients wait for the server to start, so it skips this import.

    exit_code = commands.main(sys.argv[1:])
    gc.freeze()  # Python would otherwise search all objects once more as it ends.
    return exit_code


if __name__ == "__main__":
    main()
