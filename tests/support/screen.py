"""Claude Code in a terminal, with its screen as a person sees it."""

import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from support.programs import KEY, unavailable


class Screen:
    """Runs in a tmux server of its own, which ends with the block."""

    def __init__(self, env, *flags):
        self.env = env | {"TERM": "xterm"}
        self.command = ["claude", *flags]

    def __enter__(self):
        if not shutil.which("tmux"):
            unavailable("tmux is not installed")
        self._skip_first_questions()
        self.folder = tempfile.mkdtemp(dir="/tmp")  # A socket's path must be short.
        self._tmux("new-session", "-d", "-x", "200", "-y", "150", "env", *self.command)
        try:
            self.wait_for("❯")
        except AssertionError:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._tmux("kill-server")
        shutil.rmtree(self.folder)

    @property
    def text(self):
        lines = self._tmux("capture-pane", "-p").splitlines()
        return "\n".join(line for line in lines if line.strip())

    def press(self, key):
        self._tmux("send-keys", key)

    def enter(self, line):
        self._tmux("send-keys", "-l", line)
        self.wait_for(f"❯\N{NO-BREAK SPACE}{line}")  # A key that arrives with the text counts as pasted.
        self.press("Enter")

    def wait_for(self, wanted, seconds=60):
        """Return the screen once it shows this text."""
        deadline = time.monotonic() + seconds
        while wanted not in (text := self.text):
            assert time.monotonic() < deadline, f"{wanted!r} never showed on:\n{text}"
            time.sleep(0.1)
        return text

    def _tmux(self, *arguments):
        command = ["tmux", "-u", "-S", f"{self.folder}/socket", *arguments]
        return subprocess.run(command, env=self.env, capture_output=True, encoding="utf-8").stdout

    def _skip_first_questions(self):
        file = Path(self.env["HOME"], ".claude.json")
        state = json.loads(file.read_text()) if file.exists() else {}
        state |= {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY]}}
        state.setdefault("projects", {}).setdefault(str(Path.cwd()), {})["hasTrustDialogAccepted"] = True
        file.write_text(json.dumps(state))
