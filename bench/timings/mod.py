"""What the mod adds to a turn of the real Claude Code in which it has nothing to do. The model is scripted."""

import json
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from rig import in_turns, new_user

# isort: split
from support.product import offhand, write
from support.programs import client_env
from support.provider import Provider
from support.vendor_api import Call, Say, VendorAPI

from timings.row import Row

ROUNDS = 100
ALLOWANCE = 0.005
STREAMING = ["--verbose", "--input-format", "stream-json", "--output-format", "stream-json"]


@contextmanager
def claude_code(provider, with_mod):
    """Yield a function that times one turn, of one Read, in a session that stays open."""
    with new_user(provider) as env, VendorAPI() as api:
        home = Path(env["HOME"])
        env |= client_env("claude", api, home)
        offhand("setup", "--client", "claude", env=env, cwd=env["PWD"], check=True)
        consent = {"projects": {env["PWD"]: {"hosted": True, "conversations": True}}}
        write({"consent.json": json.dumps(consent)}, home / ".config/offhand")
        write({"a.txt": "a"}, env["PWD"])
        write({".claude/settings.json": "{}"}, home)  # The reminder and the hints would only add noise.
        if not with_mod:
            (home / ".claude/skills/offhand/hooks/hooks.json").unlink()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(["claude", "-p", *STREAMING], env=env, cwd=env["PWD"], **pipes) as claude:

            def turn(prompt="Look."):
                api.script = [Call("Read", {"file_path": "a.txt"}), Say("Done.")]
                api.requests = []
                api.turns = []
                time.sleep(0.5)  # What the last turn left running ends, as it does while a person reads.
                started = time.perf_counter()
                message = {"type": "user", "message": {"role": "user", "content": prompt}}
                print(json.dumps(message), file=claude.stdin, flush=True)
                result = next(line for line in map(json.loads, claude.stdout) if line["type"] == "result")
                return time.perf_counter() - started, result["result"]

            assert ("no quota used" in turn("/off undo")[1]) == with_mod
            yield lambda: turn()[0]


def idle_turns():
    with Provider() as provider, claude_code(provider, True) as ours, claude_code(provider, False) as bare:
        pairs = in_turns(ROUNDS, ours, bare)
    limit = 1 + ALLOWANCE / median(without for _, without in pairs)
    yield Row("Mod: an idle turn of Claude Code", "without the mod", pairs, limit)
