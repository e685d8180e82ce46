"""Check each link from an MCP client to the models and the ledger. Exits 1, naming any that is broken."""

import argparse
import asyncio
import json
import sys
from contextlib import AsyncExitStack

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

from offhand import bundled
from offhand.core import config
from offhand.core.errors import DelegateError
from offhand.core.process import child_environment
from offhand.core.wording import brief
from offhand.models import catalogue


async def probe(task: str, as_json: bool) -> list[str]:
    """Report on each link as it is tried, and return the broken ones."""
    broken = []

    def report(link: str, ok: bool, detail: str) -> None:
        detail = "".join(filter(str.isprintable, brief(detail, 900)))
        line = f"{'ok' if ok else 'FAIL':<5}{link}: {detail}"
        print(json.dumps([link, ok, detail]) if as_json else line, flush=True)
        if not ok:
            broken.append(link)

    env = child_environment(*config.VARIABLES)
    server = StdioServerParameters(command=sys.executable, args=[str(bundled("server.py"))], env=env)
    async with AsyncExitStack() as stack:
        link = "settings"
        try:
            settings = config.load()
            link = "handshake"
            client = await stack.enter_async_context(Client(server, read_timeout_seconds=2 * settings.timeout + 30))
            report(link, True, f"MCP {client.protocol_version}")
            link = "tools"
            tools = [tool.name for tool in (await client.list_tools()).tools]
            report(link, {"delegate", "savings"} <= set(tools), ", ".join(tools))
            link = "endpoint"
            models = await catalogue.served(settings)
            report(link, True, settings.url)
            size = settings.ledger.stat().st_size if settings.ledger.is_file() else 0
            for model in models:
                link = model.name
                report(link, *await call(client, "delegate", task=task, model=model.name))
            link = "ledger"
            readable, _ = await call(client, "savings")
            if settings.no_log:
                report(link, readable, "off, as DELEGATE_NO_LOG asks")
            elif readable and settings.ledger.is_file() and settings.ledger.stat().st_size > size:
                report(link, True, str(settings.ledger))
            else:
                report(link, False, f"nothing was recorded in {settings.ledger}. Set DELEGATE_LOG to a writable file.")
        except DelegateError as error:
            report(link, False, str(error))
        except Exception as error:
            report(link, False, f"the server broke off ({error}). To see why, run: {sys.executable} {server.args[0]}")
    return broken


async def call(client: Client, tool: str, **arguments: str) -> tuple[bool, str]:
    result = await client.call_tool(tool, arguments)
    text = "".join(part.text for part in result.content if isinstance(part, TextContent))
    # A model's failure opens with a line of advice for an agent, and gives the cause after it.
    cause = text.partition(f"\n- {arguments.get('model')}: ")[2]
    return not result.is_error, cause if result.is_error and cause else text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="Reply with the one word: ready", help="what each model is asked")
    parser.add_argument("--json", action="store_true", help="print each link as [name, ok, detail]")
    args = parser.parse_args()
    if broken := asyncio.run(probe(args.task, args.json)):
        sys.exit(f"Broken: {', '.join(broken)}.")


if __name__ == "__main__":
    main()
