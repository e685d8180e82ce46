"""What offhand sends: its tool list to the agent, and small changes of large files to the cheap model."""

import json
from dataclasses import replace

import workloads
from interfaces import user_with
from rig import Server, new_user, peer, show

# isort: split
from support.chores import edit_block
from support.product import SERVER
from support.provider import Provider

from offhand.core.call import tokens


def tool_bytes(command, env):
    with Server(command, env) as server:
        [listing] = server.ask("tools/list", {})
    return len(json.dumps(listing["tools"], ensure_ascii=False, separators=(",", ":")).encode())


def tool_lists():
    command, variables = peer()
    with Provider() as provider, new_user(provider) as env:
        theirs = tool_bytes(command, env | variables)
        show("tool list", f"peer {theirs:,} B", tool_bytes(SERVER, env), 1600, "{:,} B")
    with user_with(workloads.pasted(1)) as env:
        show("  with research and implement", "", tool_bytes(SERVER, env), 3000, "{:,} B")


def requests_of(workload):
    requests = []

    def model(request):
        requests.append(request)
        return workload.model(request)

    with user_with(replace(workload, model=model)) as env, Server(SERVER, env) as server:
        server.call(workload.tool, workload.expect, **workload.arguments)
    return requests


def three_new_strings():
    job = workloads.translation("app.json", json.dumps(workloads.messages(1203), indent=2))
    reviewed = workloads.messages(1200, "Die Lieferung von {count} Artikeln ist schon auf dem Weg.")
    requests = requests_of(replace(job, files=job.files | {"de/app.json": json.dumps(reviewed, indent=2)}))
    sent = sum(tokens(json.dumps(request.body, ensure_ascii=False)) for request in requests)
    show("3 new strings in 1,200: tokens sent", f"{len(requests)} request", sent, 1500, "{:,}")


def four_lines():
    module = "".join(f"def part_{n}(items):\n    return sum(items) + {n}\n\n\n" for n in range(1250))
    reply = "".join(edit_block(f"    return sum(items) + {n}", f"    return sum(items) - {n}") for n in range(4))
    arguments = {"task": "Subtract in the first four functions.", "files": ["parts.py"], "out": ["parts.py"]}
    job = workloads.Workload("delegate", arguments, "^OK.* wrote", lambda _: reply, {"parts.py": module})
    requests = requests_of(job)
    show("4 lines in 5,000: tokens back", f"{len(requests)} request", len(requests) * tokens(reply), 300, "{:,}")


if __name__ == "__main__":
    tool_lists()
    three_new_strings()
    four_lines()
