"""Transcripts made to order, in the rows that Claude Code writes. A token is four characters."""

import itertools
import json
import time
from datetime import UTC, datetime
from pathlib import Path

from offhand.core import config
from offhand.reports import digests, prices, usage

OPUS = "claude-opus-5-6"  # $4 in, $5 to write, $0.20 to read and $20 out, per million.
_numbers = itertools.count()


def stamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def bill():
    """What `offhand usage --json` prints, without the wait for a process."""
    table = prices.load(config.load())
    return usage.as_json(usage.bill_of(digests.load(table).present, table))


class Transcript:
    """Each request reads the one before it from the cache, and writes the rest."""

    def __init__(self, size=30_000, model=OPUS, started=None):
        self.rows = []
        self.size = size
        self.cached = 0
        self.model = model
        self.time = started or time.time() - 600

    def add(self, kind, **fields):
        self.time += 1
        self.rows.append({"type": kind, "timestamp": stamp(self.time), "version": "2.1.358"} | fields)
        return self

    def prompt(self, text="Go on"):
        return self.add("user", message={"role": "user", "content": text})

    def reminder(self):
        self.size += 50
        return self.add("attachment", attachment={"type": "hook_success", "content": "offhand:".ljust(120)})

    def pause(self, seconds):
        self.time += seconds
        self.cached = 0
        return self

    def compact(self, size):
        self.size = size
        self.cached = 0
        return self.add("system", subtype="compact_boundary")

    def note(self, size):
        """A note of 1,000 tokens leaves a context of this size. The fixed prompt stays in the cache, if that lasts."""
        cached = min(self.cached, size - 1000)
        self.called = self.time
        self.compact(size).prompt("offhand: this note".ljust(4000))
        self.cached = cached
        return self

    def off(self, reply):
        self.called = self.time
        self.size += len(reply) // 4
        return self.add("system", subtype="local_command", content=reply, commandRun={"command": "off"})

    def reply(self, block, output, **usage):
        used = {"input_tokens": 0, "cache_creation_input_tokens": self.size - self.cached, "output_tokens": output}
        used |= {"cache_read_input_tokens": self.cached} | usage
        self.cached = self.size
        self.size += output
        message = {"id": f"msg_{next(_numbers)}", "model": self.model, "usage": used, "content": [block]}
        return self.add("assistant", message=message)

    def say(self, times=1):
        for _ in range(times):
            self.reply({"type": "text", "text": ""}, 0)
        return self

    def use(self, tool, result="", output=0, seconds=0, **arguments):
        """`called` is then a moment while the tool ran."""
        name = f"toolu_{next(_numbers)}"
        self.reply({"type": "tool_use", "id": name, "name": tool, "input": arguments}, output)
        self.called = self.time + 0.5
        self.time += seconds
        self.size += len(result) // 4
        return self.add("user", message={"content": [{"type": "tool_result", "tool_use_id": name, "content": result}]})

    def read(self, tokens, name="a.py"):
        return self.use("Read", "word" * tokens, file_path=f"/project/{name}")

    def save(self, name="conversation"):
        return write_rows(Path.home() / ".claude/projects/-project" / f"{name}.jsonl", self.rows)
