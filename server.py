"""offhand's MCP server: the router, the tools and the flow of a call."""

# ruff: noqa: E402
import gc

gc.disable()  # Importing the SDK makes many objects and no garbage. Collecting meanwhile is a tenth of start-up.

import asyncio
import os
import re
import signal
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

from mcp.server.mcpserver import Context, Elicit, ElicitationResult, ListRoots, MCPServer, Resolve
from mcp.types import CallToolResult, ListRootsResult, TextContent, Tool, ToolAnnotations

from offhand import __version__
from offhand.core import config, ledger
from offhand.core.call import Call, Reply, ticking, tokens
from offhand.core.errors import DelegateError
from offhand.models.chain import line_up, work_down
from offhand.models.completion import complete
from offhand.project import client, landing
from offhand.project.client import ConsentForm

LONG_INPUT = 400_000  # characters; kimi is the dearest alias, so "long" starts high
# The router's signals. They see lower-case text, and their line breaks are dropped. Keep gaps bounded, as in .{0,40}.
SOURCE_FILE = r"\.(py|[cm]?[jt]sx?|go|rs|java|kt|swift|c|cc|cs|[ch]pp|h|rb|php|scala|lua|sh|sql|s?css|vue|tf|proto)$"
# Work on words, whatever they are about: the summary of an article on Python is not code.
WORDING = r"""\b(summar[iy]|tl;?dr|proofread|paraphras|rephras|reword|classify|categori[sz]|sentiment|grammar|typos
    |commit message|changelog|release note|pr description|translat.{0,60}(english|spanish|french|german|nese|ian)\b)"""
# A programming language or tool, a programmer's term, or a request to make a piece of software.
CODE = r"""(?<![a-z])(python|(java|type)script|java|c\+\+|c#|golang|kotlin|php|perl|haskell|bash|linux|css|vue|git|awk
    |(my|postgre)?sql|regex|regular expression|docker(file)?|makefile|terraform|kubernetes|github action|cron|pandas
    |numpy|django|node\.?js|pytest|unit test|docstring|type hint|refactor|debug|recursion|array|tuple|substring
    |dataframe|linked list|binary (tree|search)|std(in|out)|(in|to|into|this|using|a) (rust|ruby|swift|react|shell)
    |stack ?trace|traceback|middleware|nginx|systemd|sed|jq|powershell|elixir|scala|lua|excel formula|\.gitignore
    |in (go|c|r)|(this|following|my|the) (code|snippet))s?(?![a-z])|(^|and )implement\b|代[码碼]|程式|正则|数组|字符串
    |\b(write|create|generate|build|make|design|develop|construct|fix|add|give me) ([\w+/-]{1,20} ){0,4}(function|method
    |class|program|script|code|algorithm|query|command|loop|api|endpoint|handler|component|schema|migration|config|html
    |web ?(page|site)|test|mock|stub|fixture|interface|struct|module|parser|helper|decorator|cli|workflow|snippet)s?\b
    |[写寫现現].{0,20}(函[数數]|程序(?!员)|算法|[a-z] ?脚本)|プログラム|関数を|実装|(une|una|eine) f[ou]n[ck]t?i[oó]n"""
# "Write a Prisma model": a request for something named after a product, unless that something is prose. Case matters.
NAMED_TOOL = r"""^(?i:write|create|generate|build|make|add|scaffold|give me) an? ([a-z-]{1,12} )?[a-z]{0,9}[A-Z]
    (?!\S{0,20} (\w{1,20} )?(post|e?mail|message|greeting|caption|ad|bio|letter|note|reply|story|poem|title|text|word
    |description|version|translation|announcement|thread|review|update)s?\b)"""
SYNTAX = r"""```(?!text|json|csv|markdown|md)[a-z]|\b(def|fn|func|function) \w{1,60}[(<]|#include|\) ?(\{\s|=>|;\n)
    |\b(const|var) \w{1,40} =|\nimport \w|\bselect .{1,60} from \w{1,40}(;| where| join)|create table|\bprint\(
    |\w\+\+[;)]| [+=!]= |\n {2,12}(return |[\w.]{1,40}\()|\| (grep|sort|xargs)\b|\w\.\w{1,40}\(\w
    |\n-{0,9}input-{0,9}\n"""
# An order to rework some material, and a mention of a text to work on.
CHORE = r"""(^|[.?!,] |\n|please |you |is to )(translate|rewrite|extract|(re)?format|shorten|edit|label|identify|tradu)
    |^(turn|correct|tag|rate|group|pull|detect|dedup)|\b(json|csv|yaml|markdown|bullet)|提取|抽取|摘要|要約|翻[译譯訳]"""
MATERIAL = r"\b(this|these|the|following|given|each|a) (sentence|paragraph|passage|text|article|review|tweet|context)"
# The vocabulary and notation of maths, logic and planning, and lettered answers to choose from.
REASONING = r"""\b(solve|prove|show that|calculate|compute|estimate|deduce|derive|reasoning|(by|multi|each).step
    |(work|figure) out|think (it )?through|plan (a|the|how)|decide (which|whether)|root cause|constraints|probability
    |equation|integers?|integral|derivative|fraction|ratio|divisible|triangle|theorem|puzzle|riddle|logic(al|ally)?
    |expected value|pros and cons|justify|analy[sz]e why|hypothes[ie]s|(max|min)imi[sz]e|dependencies|argument valid
    |trade-?offs?|the truth|follows? that|if all|premises?|reason about)\b
    |^(find|evaluate|simplify|express|what is).{0,80}\d
    |\\(frac|sqrt)|\$[a-z\\]|[\da-z)] ?[\^=] ?[-\d(]|\d ?[*×÷+] ?\(?\d|[\s(]c[).]\s?\w|方程|概率|求[证解]|推理|真话"""
NUMBER = r"\d+|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice|double|half|dozen)\b|[两二三四五六七八九十百半]"
QUANTITY = r"""\bhow (many|much|long|far|old|fast)|\b(find|what is|what was|determine) the|\bwhat (percent|number)|__|=$
    |\bwhich is (cheap|fast|bett|larg|great)er|多[少远长大]|[几幾].{0,4}([?？]|$)|[，,]求|（\s{0,4}）|求め|いく[つら]"""
# What shell one-liners and small snippets act on, for requests that name no language.
SYSTEM = r"""director(y|ies)|\b(folder|file|filename|permission|symlink|disk|variable|string|dict|command|database)s?\b
    |\bprocesses|^(print|display)|(^|[\s"'])[~.]?/\w|\*\.\w|`\w|[a-z]_[a-z]|\w\(\)|\w\.\w{1,40}\(|[a-z]error\b"""
CHINESE_WRITING = r"[写寫撰]|[创創]作|起草|文案|广告|一[篇封首]|\b(write|draft|compose).{0,80}\b(chinese|mandarin)\b"


def route(task: str, files: Sequence[str] = (), size: int = 0) -> tuple[str, str]:
    """Return the alias that should lead the chain, and the reason in a word or two."""

    def find(pattern: str, text: str) -> re.Match[str] | None:
        return re.search(pattern.replace("\n    ", ""), text)

    if len(task) + size > LONG_INPUT:
        return "kimi", "long input"
    # The instruction is the opening, up to the colon or blank line that starts the material, or else the last sentence.
    text = (task if len(task) < 900 else f"{task[:600]}\n{task[-300:]}").strip().lower()
    opening, *material = re.split(r"(?<=.{12})(?::\s|：)|\n\n|(?=```)", text[:300], maxsplit=1)
    closing = re.split(r"\n\n|\.\s|。(?=.)", text[-200:])[-1]
    # Japanese shares these characters, but never goes far without kana.
    chinese = len(re.findall(r"[\u4e00-\u9fff]", opening)) > len(opening) / 5 and not find(r"[ぁ-ヺ]", text[:300])
    prose = ("qwen", "Chinese") if chinese else ("flash", "chore")
    if (wording := find(WORDING, opening)) and not (find(CODE, opening[: wording.start()]) or find(SYNTAX, opening)):
        return prose
    if any(find(SOURCE_FILE, name[-8:].lower()) for name in files) or find(CODE, opening) or find(SYNTAX, text):
        return "deepseek", "code"
    if find(CHORE, opening) or find(WORDING, closing):
        return prose
    figures = len(re.findall(NUMBER, text)) > 1
    word_problem = figures and find(QUANTITY, closing)
    if find(CHINESE_WRITING, opening) and not word_problem:
        return "qwen", "Chinese"
    if find(MATERIAL, f"{opening}\n{closing}") and not find(REASONING, opening):
        return prose
    technical = find(SYSTEM, opening) or find(NAMED_TOOL, task[:200].strip())
    if find(CODE, closing) or (technical and not (files or chinese or word_problem)):
        return "deepseek", "code"
    # A puzzle sets a scene and then asks, or gives figures and leaves a sentence to finish.
    puzzle = find(r"[.。].{9,200}[?？]", text) or (figures and find(r"[?？]|\b(is|be):?$", closing))
    if word_problem or (puzzle and not (material or chinese)) or find(REASONING, text):
        return "mimo", "reasoning"
    return prose


async def run_delegate(
    call: Call, folder: Path, task: str, files: Sequence[str], out: Sequence[str], model: str, max_tokens: int
) -> Reply:
    """The `delegate` tool, which the command line calls too."""
    config.check_request(task, max_tokens)
    named = model not in ("", "auto")

    def choose(names: Sequence[str], size: int) -> tuple[str, str]:
        return (model, "as asked") if named else route(task, names, size)

    if files or out:
        from offhand.chores.chore import run_chore  # Like the other opt-in parts, it loads on first use.

        return await run_chore(call, folder, task, files, out, choose, named, max_tokens)
    lane, why = choose([], 0)
    models = await line_up(call, lane, named, tokens(task))
    messages = [{"role": "user", "content": task}]
    answered = await work_down(call, models, lambda each, _: complete(call, each, messages, max_tokens))
    return Reply(f"{answered.value.text.rstrip()}\n\n[{answered.signature(lane, why)}]")


class Offhand(MCPServer[None]):
    async def list_tools(self) -> list[Tool]:
        names = client.listed_tools()
        listed = [tool for tool in await super().list_tools() if tool.name in names]
        return [tool.model_copy(update={"description": " ".join(str(tool.description).split())}) for tool in listed]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        # The SDK would drop an unknown argument, and the agent would believe that it had been obeyed.
        takes = {tool.name: list(tool.parameters["properties"]) for tool in self._tool_manager.list_tools()}
        for argument in arguments:
            if name in takes and argument not in takes[name]:
                owners = [f" `{argument}` belongs to `{tool}`." for tool in takes if argument in takes[tool]]
                text = f"FAIL `{name}` has no argument `{argument}`, so nothing was done.{''.join(owners)}"
                text += f" `{name}` takes: {', '.join(takes[name]) or 'nothing'}."
                return CallToolResult(content=[TextContent(type="text", text=text)], is_error=True)
        return await super().call_tool(name, arguments, context)


server = Offhand("offhand", instructions=client.instructions(), version=__version__, log_level=None)
ALWAYS_LOADED = {"anthropic/alwaysLoad": True}  # Otherwise Claude Code spends a round trip on loading the tool.
READ_ONLY = ToolAnnotations(read_only_hint=True)


def arguments_of(ctx: Context) -> dict[str, Any]:
    return dict((ctx.request_context.params or {}).get("arguments") or {})


def caller(ctx: Context) -> str:
    return ctx.session.client_params.client_info.name if ctx.session.client_params else ""


def needs_project(ctx: Context) -> bool:
    return (ctx.request_context.params or {})["name"] != "delegate" or any(map(arguments_of(ctx).get, ("files", "out")))


async def client_roots(ctx: Context) -> ListRoots | None:
    """Asked on each call: after an agent enters a worktree, only its roots say so."""
    offered = ctx.client_capabilities and ctx.client_capabilities.roots is not None
    return ListRoots() if offered and needs_project(ctx) else None


async def working_folder(ctx: Context, roots: Annotated[ListRootsResult | None, Resolve(client_roots)]) -> Path:
    offered = [str(root.uri) for root in roots.roots] if roots else []
    return client.working_folder(offered, str(arguments_of(ctx).get("dir") or ""))


Folder = Annotated[Path, Resolve(working_folder)]


async def consent_form(ctx: Context, folder: Folder) -> Elicit[ConsentForm] | None:
    forms = ctx.client_capabilities and ctx.client_capabilities.elicitation
    offered = forms and (forms.form is not None or forms.url is None)
    wanted = offered and needs_project(ctx) and caller(ctx) != "opencode"  # Run headless, it never answers a form.
    return Elicit(question, ConsentForm) if wanted and (question := await client.consent_question(folder)) else None


FormAnswer = Annotated[ElicitationResult[ConsentForm], Resolve(consent_form)]


async def note_consent(ctx: Context, folder: Path, answer: FormAnswer) -> None:
    if answer.action == "accept" and answer.data and answer.data.allow:
        client.grant_as_asked(folder)
        await ctx.notify_tools_changed()
        await ctx.session.send_tool_list_changed()  # The same news, for clients of the handshake era.


async def respond(ctx: Context, kind: str, work: Callable[[Call], Awaitable[Reply]]) -> CallToolResult:
    """What every call shares: fresh settings, progress, and a failure as a readable result."""
    try:
        call = Call(config.load(), kind, arguments_of(ctx))
        with ticking(lambda count: ctx.report_progress(count, None, call.status), every=2):
            reply = await work(call)
    except DelegateError as error:
        reply = Reply(str(error), failed=True)
    text = reply.text.encode(errors="replace").decode()  # A lone surrogate would end the server.
    return CallToolResult(content=[TextContent(type="text", text=text)], is_error=reply.failed)


@server.tool(meta=ALWAYS_LOADED)
async def delegate(
    ctx: Context,
    folder: Folder,
    answer: FormAnswer,
    task: str,
    files: list[str] = [],
    out: list[str] = [],
    model: str = "auto",
    max_tokens: int = 0,
) -> CallToolResult:
    """Hand a bulk chore (translate, docstrings, summarise a log, boilerplate) to a cheap model. It pays only when
    the text stays out of your context: pass paths, never read or paste the file first, and do jobs under ~50 lines
    yourself. files: paths or globs to read. out: paths to write, one job each; {path}, {stem} or {name} makes one
    per input, so ["{path}"] edits in place. Code checks what is written: trust the receipt. Without out, the answer
    comes as text. model: auto, deepseek, mimo, flash, kimi, qwen or a model name."""
    await note_consent(ctx, folder, answer)
    kind = ledger.chore_kind(files, out)
    return await respond(
        ctx, kind, lambda call: ledger.recorded(call, run_delegate(call, folder, task, files, out, model, max_tokens))
    )


@server.tool(annotations=READ_ONLY)
async def savings(ctx: Context) -> CallToolResult:
    """What delegating has saved or lost."""
    from offhand.reports.savings import report

    return await respond(ctx, "savings", lambda call: report(call.settings))


@server.tool(meta=ALWAYS_LOADED, annotations=READ_ONLY)
async def research(
    ctx: Context, folder: Folder, answer: FormAnswer, question: str, paths: list[str] = [], dir: str = ""
) -> CallToolResult:
    """Ask where or how something is done in the repository, instead of opening several files. A cheap model
    searches; code checks each path:line and adds its source line. paths: where to look. dir: another project folder."""
    from offhand.jobs.research import run_research

    await note_consent(ctx, folder, answer)
    return await respond(
        ctx, "research", lambda call: ledger.recorded(call, run_research(call, folder, question, paths))
    )


@server.tool(meta=ALWAYS_LOADED)
async def implement(
    ctx: Context, folder: Folder, task: str = "", check: str = "", files: list[str] = [], dir: str = "", job: str = ""
) -> CallToolResult:
    """Have a cheap worker change code in a private copy. It lands, uncommitted, only once `check` (a shell command,
    run in a sandbox) passes. task: what to do, or the path of a Markdown plan. files: what may change. Trust an OK:
    do not rerun the check. After RUNNING call again with only job; after BLOCKED, with job and your answer as task."""
    from offhand.jobs.implement import run_implement

    return await respond(
        ctx, "implement", lambda call: run_implement(call, folder, task, check, files, job, caller(ctx))
    )


async def serve() -> None:
    async def stop() -> None:
        # Cancelling runs each call's clean-up. A plain exit would wait for the thread that reads stdin.
        for task in asyncio.all_tasks() - {asyncio.current_task()}:
            task.cancel()
        await asyncio.sleep(0.05)
        os._exit(0)

    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: asyncio.run_coroutine_threadsafe(stop(), loop))
    landing.recover()
    await server.run_stdio_async()


gc.freeze()
gc.enable()
if __name__ == "__main__":
    asyncio.run(serve())
