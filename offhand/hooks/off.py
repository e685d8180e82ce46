"""`/off`: a task that a person gives straight to the built-in worker, and its follow-up, accept and undo."""

from dataclasses import replace
from pathlib import Path

from offhand import tools
from offhand.core import config, ledger
from offhand.core.call import COMMAND_LINE, Call
from offhand.core.errors import DelegateError
from offhand.core.receipt import Receipt
from offhand.core.request import Request, Tool
from offhand.hooks import compaction
from offhand.hooks.api_messages import Json
from offhand.hooks.event import Event
from offhand.hooks.mod_calls import Reply, run_for_mod
from offhand.implement.job import Job
from offhand.implement.preflight import usual_check
from offhand.project import consent
from offhand.project.checkouts import checkout_of
from offhand.project.job_folders import is_job_id
from offhand.project.undoing import undo
from offhand.secrets.mask import Masks

_USAGE = (
    "Say what to do: `/off TASK`. Alone, `/off` carries on with your last request, once you have run "
    "`offhand allow --conversations` in a terminal in this project."
)
_NOTE = "For background, a note of the conversation in which the user gave this task:"


def off(event: Event) -> Reply:
    words = event.fields["words"].strip()
    try:
        server = event.fields["server"]
        if not server["isConnected"]:
            raise DelegateError(f"offhand is not on, so nothing was done. {server['message']}")
        words = words or _last_request(event)
        receipt = _obey(words, event)
    except (DelegateError, OSError) as error:
        receipt = Receipt.of_error(error)
    # The client draws Markdown, which would take the stars and underscores out of code.
    fence = "```"
    while fence in receipt.text:
        fence += "`"
    return {"text": f"{_heading(words)}{fence}\n{receipt.text}\n{fence}", "exitCode": receipt.exit_code}


def _heading(words: str) -> str:
    """Return the reply's opening. The client shows the agent the reply, but not what the person typed."""
    return f"/off {words}".strip() + " (no quota used)\n"


def _obey(words: str, event: Event) -> Receipt:
    """Carry out `undo [JOB]`, `accept [JOB]`, `JOB [TEXT]` or a task. "undo the rename" is a task."""
    folder = Path(event.folder)
    request = Request(Tool.IMPLEMENT, folder)
    call = Call(config.load(), request, COMMAND_LINE, kind=ledger.OFF)
    ban = _ban_on_changes(event)
    match words.split(maxsplit=1):
        case ["undo", *job] if all(map(is_job_id, job)):
            _refuse_under(ban)
            return undo("".join(job), checkout_of(folder), "/off undo")
        case ["accept", *job] if all(map(is_job_id, job)):
            call.request = replace(request, job="".join(job) or _latest_job(folder), accept=True)
        case [job_id, *task] if is_job_id(job_id):
            call.request = replace(request, job=job_id, task="".join(task))
        case _:
            call.request = replace(request, task=words)
            return run_for_mod(call, _new_task(call, event, ban or _missing_grant(folder)), _heading(words))
    _refuse_under(ban)
    return run_for_mod(call, tools.run(call), _heading(words))


def _refuse_under(ban: str) -> None:
    if ban:
        raise DelegateError(f"Nothing was done. To go on, {ban}.")


def _last_request(event: Event) -> str:
    is_granted = consent.covers(Path(event.folder), conversations=True)
    request = compaction.last_request(event.fields["messages"]) if is_granted else ""
    if not request:
        raise DelegateError(_USAGE)
    return f"Carry on with this request: {_masked(request)}"


async def _new_task(call: Call, event: Event, obstacle: str) -> Receipt:
    """Give the task to `implement`, or to `research` if there is an obstacle to changing files."""
    if obstacle and event.fields["verdicts"]["research"].get("decision") == "deny":
        raise DelegateError("Claude Code's rules deny `research`, so nothing was done.")
    remarks = []
    background = ""
    try:
        background = await _background(call, event.fields["messages"])
    except DelegateError as error:
        remarks.append(f"It had no note of the conversation: {error}")
    request = call.request
    call.request = replace(request, background=background)
    if obstacle:
        call.request = replace(request, tool=Tool.RESEARCH, task=f"{request.task}\n\n{background}".strip())
        remarks.append(f"It could only read. To let it change files, {obstacle}.")
    receipt = await tools.run(call)
    return replace(receipt, closing=[*receipt.closing, *remarks])


def _ban_on_changes(event: Event) -> str:
    """Return how to lift what keeps offhand from changing files in this session, or nothing."""
    verdicts = event.fields["verdicts"]
    if any("in plan mode" in verdict.get("reason", "") for verdict in verdicts.values()):  # A mod is not told the mode.
        return "leave plan mode"
    if verdicts["implement"].get("decision") == "deny":
        return "lift Claude Code's rule that denies `implement`"
    return ""


def _missing_grant(folder: Path) -> str:
    if consent.covers(folder, run=True) and usual_check(folder):
        return ""
    return "run `offhand allow --run --check CMD` in a terminal in this project, where CMD runs its tests"


async def _background(call: Call, messages: list[Json]) -> str:
    """Return a masked note of the conversation, or nothing if there is no grant or no conversation."""
    if not consent.covers(call.request.folder, conversations=True) or not compaction.last_request(messages):
        return ""
    call.activity = "writing a note of the conversation"
    return f"{_NOTE}\n{_masked(await compaction.write_note(call, messages))}"


def _masked(text: str) -> str:
    return Masks().hide(text).replace("OFFHAND_MASK", "SECRET")  # The worker's own masks are numbered apart.


def _latest_job(folder: Path) -> str:
    for job in Job.latest_first(checkout_of(folder)):
        return job.id
    raise DelegateError("There is no job in this project.")
