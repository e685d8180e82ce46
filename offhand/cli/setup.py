"""The set-up commands' arguments and printing. Most commands import this file, so the rest loads on use."""

import argparse
import json
import sys
from collections.abc import Callable
from dataclasses import asdict

from offhand.core import config


def add_commands(command: Callable[..., Callable[..., argparse.Action]]) -> None:
    """Add setup, uninstall, doctor and proxy."""
    option = command("setup", setup)
    option("--client", action="extend", type=names, default=[], metavar="NAME", help="register only with it, or none")
    option("--guards", action="store_true", help="add Claude Code's optional guard hooks")
    option("--local", metavar="URL|none", help="use only this local model server, or look for none")
    option("--model", metavar="NAME|none", help="use only this model, by its name in LiteLLM or on --local")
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
    from offhand.setup import environments, flow, registration, shortcut, workers
    from offhand.setup.terminal import say

    if args.detect or args.json:
        detect(args.json)
        return 0
    if args.hook_only:
        say(registration.install_reminder(environments.server_command()))
        return 0
    chosen = chosen_workers(args)
    if chosen:
        say(workers.choose(config.load(), chosen))
    if not chosen or args.client or args.guards or args.local or args.model:
        flow.set_up(args.client, args.guards, args.local, args.model)
    elif not shortcut.ours():  # Programs as workers need no model, so this may be all of set-up.
        python = environments.server_command()[0]
        say(shortcut.install(python))
    return 0


def chosen_workers(args: argparse.Namespace) -> dict[str, list[str]]:
    """The settings that --chain and --verify give."""
    chosen: dict[str, list[str]] = {}
    for setting, given in (("chain", args.chain), ("reviewers", args.verify)):
        if given == ["none"]:
            chosen[setting] = []
        elif given is not None:
            chosen[setting] = given
    return chosen


def detect(as_json: bool) -> None:
    from offhand.setup import detection

    found = detection.detect(config.load())
    if as_json:
        print(json.dumps(asdict(found), indent=2))
        return
    print(f"Clients: {', '.join(found.clients) or 'none'}")
    print(f"Keys: {', '.join(found.keys) or 'none'}")
    if not found.workers:
        print("Workers: none")
        return
    print("Workers, used only once you name them with --chain or --verify:")
    for worker in found.workers:
        print(f"  {worker.name} ({worker.vendor}): {worker.problem or 'can be started'}")


def uninstall(_: argparse.Namespace) -> int:
    """reverse setup, and keep the ledger"""
    from offhand.setup import removal

    removal.uninstall()
    return 0


def doctor(args: argparse.Namespace) -> int:
    """say what works, what does not, and the fix; makes one small call to each model"""
    from offhand.setup.doctor import checks

    results = []
    for check in checks():
        results.append(check)
        if not args.json:
            verdict = "ok" if check.ok else "FAIL"
            print(f"{verdict:<5}{check.what}: {check.detail}", flush=True)
    healthy = all(check.ok for check in results)
    if args.json:
        rows = [{"check": check.what, "ok": check.ok, "detail": check.detail} for check in results]
        print(json.dumps({"ok": healthy, "checks": rows}, indent=2))
    return 0 if healthy else 1


def proxy(args: argparse.Namespace) -> int:
    """start, stop or look at the managed LiteLLM proxy; status exits 1 unless it serves"""
    from offhand.setup import proxy as managed

    if args.action == "stop":
        was_running = managed.stop()
        print("Stopped the proxy." if was_running else "The proxy was not running.")
        return 0
    settings = config.load()
    if args.action == "start":
        if sys.stdout.isatty():
            print("Starting LiteLLM, which can take half a minute ...")
        managed.start(settings)
    elif not managed.serving(settings):
        if managed.running():
            print("The proxy is starting.")
        else:
            print("The proxy is stopped. A call that needs it starts it.")
        return 1
    print(f"The proxy serves at 127.0.0.1:{settings.proxy_port}. Its log is {managed.log_file()}.")
    return 0
