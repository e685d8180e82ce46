"""Check each link from an MCP client to the models and the ledger. Exits 1, naming any that is broken."""

import argparse
import asyncio
import json
import sys
from contextlib import AsyncExitStack
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.types import Implementation, TextContent

from offhand import __version__, bundled
from offhand.core import config, ledger
from offhand.core.errors import DelegateError
from offhand.core.process import child_environment
from offhand.core.wording import brief
from offhand.models.model_client import ModelClient

IDENTITY = Implementation(name=ledger.PROBE, version=__version__)


class Probe:
    """Reports on each link as it is tried."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.link = "settings"  # The one being tried.
        self.broken: list[str] = []

    def report(self, ok: bool, detail: str) -> None:
        detail = "".join(filter(str.isprintable, brief(detail, 900)))
        mark = "ok" if ok else "FAIL"
        print(json.dumps([self.link, ok, detail]) if self.as_json else f"{mark:<5}{self.link}: {detail}", flush=True)
        if not ok:
            self.broken.append(self.link)

    async def run(self, task: str) -> None:
        script = str(bundled("server.py"))
        server = StdioServerParameters(command=sys.executable, args=[script], env=child_environment(*config.VARIABLES))
        async with AsyncExitStack() as stack:
            try:
                settings = config.load()
                self.link = "handshake"
                client = Client(server, read_timeout_seconds=2 * settings.timeout + 30, client_info=IDENTITY)
                await stack.enter_async_context(client)
                self.report(True, f"MCP {client.protocol_version}")
                await self._try_tools(client)
                size_before = _size(settings.ledger)
                await self._try_models(client, settings, task)
                await self._try_ledger(client, settings, size_before)
            except DelegateError as error:
                self.report(False, str(error))
            except Exception as error:
                self.report(False, f"the server broke off ({error}). To see why, run: {sys.executable} {script}")

    async def _try_tools(self, client: Client) -> None:
        self.link = "tools"
        listing = await client.list_tools()
        names = [tool.name for tool in listing.tools]
        self.report({"delegate", "savings"} <= set(names), ", ".join(names))

    async def _try_models(self, client: Client, settings: config.Settings, task: str) -> None:
        self.link = "endpoint"
        listing = await ModelClient(settings).listing()
        models = listing.choices
        self.report(True, settings.url)
        asked: dict[str, str] = {}
        for model in models:
            self.link = model.name
            first = asked.setdefault(model.real, model.name)
            if model.served and first != model.name:  # Each answer of a local model may take a minute.
                self.report(first not in self.broken, f"the same model as {first}")
                continue
            result = await client.call_tool("delegate", {"task": task, "model": model.name})
            text = "".join(part.text for part in result.content if isinstance(part, TextContent))
            if result.is_error:  # The cause comes last, after advice that is meant for an agent.
                text = text.splitlines()[-1].removeprefix(f"- {model.name}: ")
            self.report(not result.is_error, text)

    async def _try_ledger(self, client: Client, settings: config.Settings, size_before: int) -> None:
        self.link = "ledger"
        result = await client.call_tool("savings", {})
        if settings.no_log:
            self.report(not result.is_error, "off, as DELEGATE_NO_LOG asks")
        elif not result.is_error and _size(settings.ledger) > size_before:
            self.report(True, str(settings.ledger))
        else:
            self.report(False, f"nothing was recorded in {settings.ledger}. Set DELEGATE_LOG to a writable file.")


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="Reply with the one word: ready", help="what each model is asked")
    parser.add_argument("--json", action="store_true", help="print each link as [name, ok, detail]")
    args = parser.parse_args()
    probe = Probe(args.json)
    asyncio.run(probe.run(args.task))
    if probe.broken:
        sys.exit(f"Broken: {', '.join(probe.broken)}.")


if __name__ == "__main__":
    main()
