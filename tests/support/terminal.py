"""Drive offhand as a person at a terminal does."""

import os
import select
import subprocess
import sys
from contextlib import suppress

from support.product import REPOSITORY


def on_a_terminal(arguments, dialogue, installed=None, env=None):
    """Run offhand in a pseudo-terminal, answering each prompt as it appears. Returns its exit code and the screen."""
    master, slave = os.openpty()
    command = [installed, *arguments] if installed else [sys.executable, "-m", "offhand", *arguments]
    env = env or os.environ | {"PYTHONPATH": str(REPOSITORY)}
    screen = ""
    pending = list(dialogue.items())
    with subprocess.Popen(command, env=env, stdin=slave, stdout=slave, stderr=slave, start_new_session=True) as child:
        os.close(slave)
        with suppress(OSError):  # Linux reports the end as an error.
            while select.select([master], [], [], 60)[0] and (data := os.read(master, 4096)):
                screen += data.decode()
                if pending and pending[0][0] in screen:
                    os.write(master, pending.pop(0)[1].encode() + b"\n")
        os.close(master)
        try:
            child.wait(30)
        finally:
            child.kill()
    assert not pending, screen
    return child.returncode, screen
