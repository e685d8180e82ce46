"""The set-up commands' arguments and printing. Every command imports this file, so the rest loads on use."""

import argparse
import json
import sys
from collections.abc import Callable

from offhand.core import config


def add_setup_commands(command: Callable[..., Callable[..., argparse.Action]]) -> None:
    """Add setup, uninstall, doctor and proxy."""
    option = command("setup", setup)
    option("--client", action="extend", type=names, default=[], metavar="NAME", help="register only with it, or none")
    option("--guards", action="store_true", help="add Claude Code's optional guard hooks")
    option("--local", metavar="URL|none", help="use only this local model server, or look for none")
    option("--hook-only", action="store_true", help="only install Claude Code's reminder hook")
    option("--detect", action="store_true", help="only list the programs, clients and key names found")
    option("--json", action="store_true", help="print what --detect finds as JSON")
    option("--chain", type=names, metavar="A,B|none", help="choose the workers for code changes, in order")
    option("--verify", type=names, metavar="A,B|none", help="choose the reviewers")
    command("uninstall", uninstall)
    command("doctor", doctor)("--json", action="store_true", help="print the checks as JSON")
    command("proxy", proxy)("action", choices=["start", "stop", "status"])


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def setup(args: argparse.Namespace) -> int:
    """find a model, check that it answers, and register offhand with your agent"""
    from offhand.setup import clients, environments, flow, workers

    given = {"chain": args.chain, "reviewers": args.verify}
    chosen: dict[str, list[str]] = {
        key: [] if value == ["none"] else value for key, value in given.items() if value is not None
    }
    if args.detect or args.json:
        detect(args.json)
    elif args.hook_only:
        flow.say(clients.install_reminder())
    else:
        if chosen:
            flow.say(workers.choose(config.load(), chosen))
        if not chosen or args.client or args.guards or args.local:
            flow.set_up(args.client, args.guards, args.local)
        elif not environments.shortcut_is_ours():  # Programs as workers need no model, so this may be all of set-up.
            flow.say(environments.install_shortcut(environments.server_command()[0]))
    return 0


def detect(as_json: bool) -> None:
    from offhand.setup import workers

    found = workers.detect(config.load())
    if as_json:
        print(json.dumps(vars(found), indent=2))
        return
    print(f"Clients: {', '.join(found.clients) or 'none'}\nKeys: {', '.join(found.keys) or 'none'}")
    print("Workers, used only once you name them with --chain or --verify:" if found.workers else "Workers: none")
    for worker in found.workers:
        print(f"  {worker['name']} ({worker['vendor']}): {worker['problem'] or 'can be started'}")


def uninstall(_: argparse.Namespace) -> int:
    """reverse setup, and keep the ledger"""
    from offhand.setup import flow

    flow.uninstall()
    return 0


def doctor(args: argparse.Namespace) -> int:
    """say what works, what does not, and the fix; makes one small call to each model"""
    from offhand.setup.doctor import checks

    results = []
    for what, ok, detail in checks():
        results.append({"check": what, "ok": ok, "detail": detail})
        if not args.json:
            print(f"{'ok' if ok else 'FAIL':<5}{what}: {detail}", flush=True)
    healthy = all(result["ok"] for result in results)
    if args.json:
        print(json.dumps({"ok": healthy, "checks": results}, indent=2))
    return int(not healthy)


def proxy(args: argparse.Namespace) -> int:
    """start, stop or look at the managed LiteLLM proxy; status exits 1 unless it serves"""
    from offhand.setup import proxy as managed

    if args.action == "stop":
        print("Stopped the proxy." if managed.stop() else "The proxy was not running.")
        return 0
    settings = config.load()
    if args.action == "start":
        if sys.stdout.isatty():
            print("Starting LiteLLM, which can take half a minute ...")
        managed.start(settings)
    elif not managed.serving(settings):
        print(
            "The proxy is starting." if managed.running() else "The proxy is stopped. A call that needs it starts it."
        )
        return 1
    print(f"The proxy serves at 127.0.0.1:{settings.proxy_port}. Its log is {managed.log_file()}.")
    return 0
