"""`offhand setup`, `uninstall`, `doctor` and `proxy`. Each loads only the part of set-up that it needs."""

import argparse
import json
import sys
from dataclasses import asdict

from offhand.cli.options import AddCommand, names
from offhand.core import config


def add_commands(add_command: AddCommand) -> None:
    option = add_command("setup", setup)
    option("--client", action="extend", type=names, default=[], metavar="NAME", help="register only with it, or none")
    option("--guards", action="store_true", help="add Claude Code's optional guard hooks")
    option("--local", metavar="URL|none", help="use only this local model server, or look for none")
    option("--model", metavar="NAME|none", help="use only this model, by its name in LiteLLM or on --local")
    option("--hook-only", action="store_true", help="only install Claude Code's reminder hook")
    option("--detect", action="store_true", help="only list the programs, clients and key names found")
    option("--json", action="store_true", help="print what --detect finds as JSON")
    option("--chain", type=names, metavar="A,B|none", help="choose the workers for code changes, in order")
    option("--verify", type=names, metavar="A,B|none", help="choose the reviewers")
    add_command("uninstall", uninstall)
    option = add_command("doctor", run_doctor)
    option("--json", action="store_true", help="print the checks as JSON")
    option = add_command("proxy", control_proxy)
    option("action", choices=["start", "stop", "status"])


def setup(args: argparse.Namespace) -> int:
    """find a model, check that it answers, and register with your agent"""
    from offhand.setup import environments, flow, registration, shim, worker_choice

    if args.detect or args.json:
        _detect(args.json)
        return 0
    if args.hook_only:
        registration.install_reminder(environments.server_command())
        return 0
    chosen = _chosen_workers(args)
    if chosen:
        worker_choice.choose(config.load(), chosen)
    if not chosen or args.client or args.guards or args.local or args.model:
        flow.set_up(args.client, args.guards, args.local, args.model)
    elif not shim.ours():  # Programs as workers need no model, so this may be all of set-up.
        python = environments.server_command()[0]
        shim.install(python)
    return 0


def _chosen_workers(args: argparse.Namespace) -> dict[str, list[str]]:
    """Return the settings that --chain and --verify give."""
    chosen: dict[str, list[str]] = {}
    for setting, given in (("chain", args.chain), ("reviewers", args.verify)):
        if given == ["none"]:
            chosen[setting] = []
        elif given is not None:
            chosen[setting] = given
    return chosen


def _detect(as_json: bool) -> None:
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


def run_doctor(args: argparse.Namespace) -> int:
    """say what works, what does not, and the fix; makes one small call to each model"""
    from offhand.setup import doctor

    diagnoses = []
    for diagnosis in doctor.diagnose():
        diagnoses.append(diagnosis)
        if not args.json:
            verdict = "ok" if diagnosis.ok else "FAIL"
            print(f"{verdict:<5}{diagnosis.check}: {diagnosis.detail}", flush=True)
    healthy = all(diagnosis.ok for diagnosis in diagnoses)
    if args.json:
        print(json.dumps({"ok": healthy, "checks": list(map(asdict, diagnoses))}, indent=2))
    return 0 if healthy else 1


def control_proxy(args: argparse.Namespace) -> int:
    """start, stop or look at the managed LiteLLM proxy; status exits 1 unless it serves"""
    from offhand.setup import proxy

    if args.action == "stop":
        was_running = proxy.stop()
        print("Stopped the proxy." if was_running else "The proxy was not running.")
        return 0
    settings = config.load()
    if args.action == "start":
        if sys.stdout.isatty():
            print("Starting LiteLLM, which can take half a minute ...")
        proxy.start(settings)
    elif not proxy.serving(settings):
        if proxy.running():
            print("The proxy is starting.")
        else:
            print("The proxy is stopped. A call that needs it starts it.")
        return 1
    print(f"The proxy serves at 127.0.0.1:{settings.proxy_port}. Its log is {proxy.log_file()}.")
    return 0
