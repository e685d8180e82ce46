"""The `offhand` command: the server when it has no arguments, else the command line."""

import runpy
import sys

from offhand import bundled


def main() -> None:
    if sys.argv[1:]:
        from offhand.cli import main as cli  # Clients wait for the server to start, so it skips this import.

        sys.exit(cli.main(sys.argv[1:]))
    runpy.run_path(str(bundled("server.py")), run_name="__main__")


if __name__ == "__main__":
    main()
