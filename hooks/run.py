"""Run one of offhand's hooks for a client: python -IS run.py HOOK CLIENT FOLDER, where FOLDER holds the package.

Setup copies this file to offhand's data folder, so it is still there, and silent, once the package has gone.
The hooks themselves are in offhand/hooks/.
"""

import os
import sys

if __name__ == "__main__":
    try:
        hook, client, folder = sys.argv[1:]
        sys.path.append(folder)
        from offhand.hooks.main import run

        run(hook, client)
    finally:
        # Whatever is missing or broken, the agent goes on as if there were no hook. This is also the quickest way out.
        os._exit(0)
