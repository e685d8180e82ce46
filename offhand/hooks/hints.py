"""After a tool call, point to `research` or `implement` when it pays: once for each of a person's prompts."""

import json
import re

from offhand.core.shell_commands import Purpose, purpose_of
from offhand.hooks import memory
from offhand.hooks.event import Event, added_context

# Read-only steps in a row. Claude Code reports each turn as one step, and Codex each call.
# Replayed on public conversations, these come before 60% of what exploring and fix loops cost, for 0.2% of the bill.
LOOKS_BEFORE_HINT = {"claude": 2, "codex": 4}
LONGEST_CHECK = 200  # Characters. A longer one is left for the agent to fill in.
_SHELLS = ("Bash", "PowerShell")
_PURPOSES = {
    "Read": Purpose.READ,
    **dict.fromkeys(("Grep", "Glob", "LSP"), Purpose.SEARCH),
    **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch"), Purpose.EDIT),
    **dict.fromkeys(("TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "update_plan"), Purpose.NONE),
}


class ReportedCall:
    def __init__(self, name: str, arguments: object) -> None:
        self.name = name
        self.arguments = arguments if isinstance(arguments, dict) else {}
        self.command = str(self.arguments.get("command", "")).strip() if name in _SHELLS else ""
        self.purpose = purpose_of(self.command) if self.command else _PURPOSES.get(name, Purpose.OTHER)


def respond(event: Event) -> str | None:
    if event.is_from_subagent:  # It may have been given none of offhand's tools.
        return None
    reported = event.fields.get("tool_calls", [event.fields])  # Claude Code reports a turn's calls, and Codex one.
    calls = [ReportedCall(call["tool_name"], call.get("tool_input")) for call in reported]
    for call in calls:
        _note(event, call)
    text = _hint(event, calls, _steps_so_far(event, calls))
    return added_context(event.fields["hook_event_name"], text) if text else None


def _note(event: Event, call: ReportedCall) -> None:
    """Remember a call of offhand's, or a check."""
    server, _, tool = call.name.rpartition("__")
    if server.endswith("offhand"):  # An agent that uses a tool needs no hint of it.
        _claim_hint(tool, event)
    if _is_short_check(call.command, call.purpose):
        memory.extend_log(f"{event.session} checks", call.command)


def _steps_so_far(event: Event, calls: list[ReportedCall]) -> list[list[Purpose]]:
    """Log these calls as one step, and return each step's purposes since the person last spoke."""
    log = f"{event.prompt_id} steps"
    if purposes := [call.purpose for call in calls if call.purpose is not Purpose.NONE]:
        memory.extend_log(log, json.dumps(purposes))
    return [list(map(Purpose, json.loads(line))) for line in memory.read_log(log)]


def _is_exploring(steps: list[list[Purpose]], needed: int) -> bool:
    """Return whether the latest so many steps only read."""
    return len(steps) >= needed and all(purpose.only_looks for step in steps[-needed:] for purpose in step)


def _is_looping(steps: list[list[Purpose]]) -> bool:
    """Return whether an edit, a check and another edit have come in that order."""
    remaining = (purpose for step in steps for purpose in step)  # Each `in` goes on where the last one stopped.
    return all(purpose in remaining for purpose in (Purpose.EDIT, Purpose.CHECK, Purpose.EDIT))


def _hint(event: Event, calls: list[ReportedCall], steps: list[list[Purpose]]) -> str | None:
    plans = [str(call.arguments.get("plan", "")) for call in calls if call.name == "ExitPlanMode"]
    # Plan mode refuses `implement`, and lasts until a plan is approved.
    is_planning = event.fields.get("permission_mode") == "plan"
    should_implement = not is_planning and (bool(plans) or _is_looping(steps))
    if should_implement and _claim_hint("implement", event):
        from offhand.hooks import offers  # Here and below: it loads pathlib, which most events can do without.

        return offers.implement(event, _last_check(event, plans), is_plan=bool(plans))
    looks_needed = LOOKS_BEFORE_HINT["codex" if event.client == "codex" else "claude"]
    if _is_exploring(steps, looks_needed) and _claim_hint("research", event):
        from offhand.hooks import offers

        return offers.research(event)
    return None


def _last_check(event: Event, plans: list[str]) -> str | None:
    """Return the last check that a plan quotes, or else the last that the agent ran."""
    quoted = re.findall(r"`([^`\n]+)`", "\n".join(plans))
    planned = [text for text in quoted if _is_short_check(text, purpose_of(text))]
    checks = planned or memory.read_log(f"{event.session} checks")
    return checks[-1] if checks else None


def _is_short_check(command: str, purpose: Purpose) -> bool:
    return purpose is Purpose.CHECK and len(command) <= LONGEST_CHECK and command.isprintable()


def _claim_hint(tool: str, event: Event) -> bool:
    """Use up this prompt's one hint of the tool, and return whether it was still there."""
    return memory.is_first_time(f"{event.prompt_id} {tool}")
