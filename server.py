"""offhand: an MCP server through which a coding agent hands work to cheap models.

Paths go in and a receipt comes out. This file has the four tools, then the flow of one call, then the MCP glue.
"""

# ruff: noqa: E402
from __future__ import annotations

from offhand import quick_start

quick_start.begin()

import asyncio
import os
import signal
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from mcp import types
from mcp.server.lowlevel import NotificationOptions
from mcp.server.mcpserver import Context, Elicit, ElicitationResult, ListRoots, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.stdio import stdio_server
from mcp.types import CallToolResult

from offhand import __version__, tools
from offhand.arguments import unfit_arguments, unknown_argument
from offhand.core import config
from offhand.core.call import Call
from offhand.core.errors import DelegateError
from offhand.core.progress import ticking
from offhand.core.receipt import Receipt
from offhand.core.request import Request, Tool
from offhand.project import client_consent, landing
from offhand.project.client_consent import ConsentForm

# The tools. The agent is shown each one's docstring and arguments, but not `caller`. The glue below fills that in,
# and has already applied `dir` to `caller.folder`.


async def delegate(
    caller: Caller,
    task: str,
    files: list[str] = [],
    out: list[str] = [],
    context: list[str] = [],
    kind: str = "",
    model: str = "auto",
    max_tokens: int = 0,
) -> CallToolResult:
    """Hand a bulk chore to a cheap model. Pass paths: never read or paste the text, and do jobs under ~50 lines
    yourself. files: paths or globs. out: paths to write; {path}, {dir}, {stem} or {name} makes one per file, so
    ["{path}"] edits in place. Without out you get text. context: files only to show, such as a style guide. kind:
    translate (only what is missing), annotate (comments, hints) or edit. Trust an OK; judge any lines shown."""
    request = Request(
        Tool.DELEGATE, caller.folder, task, files, out, context, kind=kind, model=model, max_tokens=max_tokens
    )
    return await respond(caller, request)


async def savings(caller: Caller) -> CallToolResult:
    """What delegating has saved or lost."""
    return await respond(caller, Request(Tool.SAVINGS, caller.folder))


async def research(caller: Caller, question: str, paths: list[str] = [], dir: str = "") -> CallToolResult:
    """Ask where or how something is done, or what changed in git, instead of opening files. A cheap model explores;
    code checks each citation and adds its source lines. paths: where to look. dir: another project folder."""
    return await respond(caller, Request(Tool.RESEARCH, caller.folder, question, files=paths))


async def implement(
    caller: Caller,
    task: str = "",
    check: str = "",
    files: list[str] = [],
    kind: str = "",
    dir: str = "",
    job: str = "",
    accept: bool = False,
) -> CallToolResult:
    """Give a whole coding task (fix, feature, tests, lint errors) to a cheap worker in a private copy. It lands,
    uncommitted, once `check` (a shell command, sandboxed) proves it. Trust an OK: do not rerun the check. Unverified or
    BLOCKED shows the lines that no check proved: judge those, without opening files. task: what to do, or a Markdown
    plan's path. files: what may change; name a test file exactly to let its expectations change. kind: "refactor"
    if behaviour must not change. job: alone, wait after RUNNING; with task, follow up any verdict; with accept, land
    the patch it kept."""
    request = Request(
        Tool.IMPLEMENT, caller.folder, task, files=files, check=check, kind=kind, job=job.strip(), accept=accept
    )
    return await respond(caller, request)


# What the agent is told when it connects, about each tool that it has.
INSTRUCTIONS = {
    Tool.DELEGATE: "Save quota: give bulk chores (translations, docstrings, log summaries, boilerplate) to `delegate` "
    "by path, with `files` and `out`. It pays only if you never read or paste the text. Trust the receipt.",
    Tool.RESEARCH: "To learn where or how the repository does something, ask `research` before you open files.",
    Tool.IMPLEMENT: "For a well-defined code change: plan it, hand it to `implement` with a check, trust an OK.",
}


# One call.


async def respond(caller: Caller, request: Request) -> CallToolResult:
    """Read the settings afresh, do the work while reporting progress, and answer with its receipt.

    `tools.run` does the work. It picks a model (offhand/models/routing.py), moves on to another when one fails or its
    work does not pass the checks (models/chain.py), writes what passed (project/landing.py), and adds a line to the
    ledger (core/ledger.py).
    """
    context = caller.context
    try:
        if touches_files(context):
            client_consent.require_known_checkout(caller.folder, client_name(context), arguments_of(context))
        model_clients = context.request_context.lifespan_context.setdefault("model_clients", [])  # Kept between calls.
        call = Call(config.load(), request, client_name(context), arguments_of(context), model_clients)
        with ticking(lambda count: context.report_progress(count, message=call.activity), every=2):
            receipt = await tools.run(call)
    except (DelegateError, OSError) as error:
        receipt = Receipt.of_error(error)
    return as_result(receipt)


def as_result(receipt: Receipt) -> CallToolResult:
    """A failure is a readable result too, never a protocol error."""
    text = receipt.text.encode(errors="replace").decode()  # A lone surrogate would end the server.
    return CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=receipt.is_error)


# MCP glue: who is calling, and from where.
#
# Before a tool runs, the SDK fills in each parameter that is marked Resolve(f) by calling f. When f returns a question
# (ListRoots or Elicit), the SDK puts it to the client and passes on the client's answer instead. These three run in
# the order in which they stand, and the last one gives a tool its `caller`.


@dataclass(frozen=True)
class KnownCaller:
    context: Context
    folder: Path  # Where the agent is working.


async def ask_for_roots(context: Context) -> ListRoots | None:
    """Asked on each call: after an agent enters a worktree, only its roots say so."""
    capabilities = context.client_capabilities
    has_roots = capabilities is not None and capabilities.roots is not None
    return ListRoots() if has_roots and touches_files(context) else None


async def ask_for_consent(context: Context, roots: Roots) -> Elicit[ConsentForm] | None:
    """A form can allow reading and writing. Running commands, as `implement` does, is allowed only at a terminal."""
    if tool_name(context) == Tool.IMPLEMENT or not touches_files(context) or not shows_forms(context):
        return None
    question = await client_consent.consent_question(folder_of(context, roots))
    return Elicit(question, ConsentForm) if question else None


async def meet_caller(context: Context, roots: Roots, form: FormAnswer) -> KnownCaller:
    """Where nothing was asked, the SDK passes an accepted form with no data."""
    folder = folder_of(context, roots) if touches_files(context) else Path()
    if form.action == "accept" and form.data and form.data.allow:
        client_consent.grant_as_asked(folder)
        await context.notify_tools_changed()  # Consent adds `research` to the list.
        await context.session.send_tool_list_changed()  # The same news, in the form that older clients know.
    return KnownCaller(context, folder)


Roots = Annotated[types.ListRootsResult | None, Resolve(ask_for_roots)]
FormAnswer = Annotated[ElicitationResult[ConsentForm], Resolve(ask_for_consent)]
Caller = Annotated[KnownCaller, Resolve(meet_caller)]


def folder_of(context: Context, offered: types.ListRootsResult | None) -> Path:
    roots = [str(root.uri) for root in offered.roots] if offered else []
    arguments = arguments_of(context)
    return client_consent.working_folder(roots, str(arguments.get("dir") or ""), str(arguments.get("checkout") or ""))


def tool_name(context: Context) -> str:
    return str((context.request_context.params or {})["name"])


def arguments_of(context: Context) -> dict[str, Any]:
    return dict((context.request_context.params or {}).get("arguments") or {})


def client_name(context: Context) -> str:
    introduction = context.session.client_params
    return introduction.client_info.name if introduction else ""


def touches_files(context: Context) -> bool:
    if tool_name(context) in (Tool.RESEARCH, Tool.IMPLEMENT):
        return True
    arguments = arguments_of(context)
    return any(map(arguments.get, ("files", "out", "context")))


def shows_forms(context: Context) -> bool:
    offer = context.client_capabilities.elicitation if context.client_capabilities else None
    if offer is None or client_name(context) == "opencode":  # Run headless, OpenCode never answers a form.
        return False
    only_opens_links = offer.url is not None and offer.form is None
    return not only_opens_links


# MCP glue: the server.


class Offhand(MCPServer[None]):
    async def list_tools(self) -> list[types.Tool]:
        allowed = client_consent.listed_tools()
        listed = [tool for tool in await super().list_tools() if tool.name in allowed]
        for tool in listed:
            tool.description = " ".join(str(tool.description).split())  # Indentation would cost tokens.
        return listed

    async def run_stdio_async(self) -> None:
        """As the SDK's, whose handshake would deny that the tool list can change."""
        options = self._lowlevel_server.create_initialization_options(NotificationOptions(tools_changed=True))
        async with stdio_server() as (incoming, outgoing):
            await self._lowlevel_server.run(incoming, outgoing, options)

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """The SDK would drop an unknown argument, and the agent would believe that it had been obeyed."""
        known = {tool.name: list(tool.parameters["properties"]) for tool in self._tool_manager.list_tools()}
        for argument in sorted(arguments.keys() - {"checkout"}):  # Claude Code's mod adds it. See `folder_of`.
            if name in known and argument not in known[name]:
                return as_result(unknown_argument(name, argument, known))
        try:
            return await super().call_tool(name, arguments, context)
        except ToolError as error:
            refusal = unfit_arguments(name, error.__cause__)
            if refusal is None:
                raise
            return as_result(refusal)


def build_server() -> Offhand:
    instructions = " ".join(INSTRUCTIONS[tool] for tool in client_consent.listed_tools() if tool in INSTRUCTIONS)
    always_loaded = {"anthropic/alwaysLoad": True}  # Otherwise Claude Code spends a round trip on loading the tool.
    read_only = types.ToolAnnotations(read_only_hint=True)
    server = Offhand("offhand", instructions=instructions, version=__version__, log_level=None)
    server.add_tool(delegate, meta=always_loaded)
    server.add_tool(savings, annotations=read_only)
    server.add_tool(research, meta=always_loaded, annotations=read_only)
    server.add_tool(implement, meta=always_loaded)
    return server


async def stop() -> None:
    """Cancelling runs each call's clean-up. A plain exit would wait for the thread that reads stdin."""
    for task in asyncio.all_tasks() - {asyncio.current_task()}:
        task.cancel()
    await asyncio.sleep(0.05)
    os._exit(0)


async def serve() -> None:
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: asyncio.run_coroutine_threadsafe(stop(), loop))
    landing.recover()  # A server that was killed may have left some of a job's files written, and not the others.
    await server.run_stdio_async()


server = build_server()
quick_start.end()
if __name__ == "__main__":
    asyncio.run(serve())
