"""Run a hook as a client does."""

import json
import os
import subprocess
import sys

from support.product import REPOSITORY


def hook_command(hook, client="claude"):
    return [sys.executable, "-IS", str(REPOSITORY / "hooks/run.py"), hook, client, str(REPOSITORY)]


def event(cwd=".", **fields):
    return {"session_id": "one", "prompt_id": "first", "cwd": os.path.abspath(cwd)} | fields


def output_of(command, given, **options):
    """What a hook prints. Whatever happens, it must end well and keep quiet on stderr."""
    done = subprocess.run(command, input=json.dumps(given), capture_output=True, text=True, **options)
    assert done.returncode == 0
    assert done.stderr == ""
    return done.stdout


def said(hook, given, client="claude"):
    """The text that the agent is shown, or nothing."""
    output = output_of(hook_command(hook, client), given)
    if not output:
        return ""
    fields = json.loads(output)["hookSpecificOutput"]
    return fields.get("additionalContext") or fields["permissionDecisionReason"]


ALLOWED = {"decision": "allow"}
UNANSWERED = {"decision": "ask", "reason": "Claude requested permissions, but you haven't granted it yet."}
TURNED_OFF = {"isConnected": False, "reason": "disabled", "message": "The server is turned off."}


def mod_event(name, research=ALLOWED, implement=UNANSWERED, write=UNANSWERED, **fields):
    """What hooks/mod.js sends, after `offhand setup` and with no rule of the person's own."""
    verdicts = {"research": research, "implement": implement, "write": write}
    server = {"isConnected": True, "server": "offhand"}
    return event(event=name, server=server, verdicts=verdicts, transcript_path="/talk.jsonl") | fields


def mod_reply(given):
    lines = map(json.loads, output_of(hook_command("mod"), given).splitlines())
    return next((line for line in lines if "progress" not in line), {})
