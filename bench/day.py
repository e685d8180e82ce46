"""A working day through the real Claude Code, alone and with offhand, and the ledger beside the measured saving.

The agent and the cheap models are scripted. The API bills by what the client sends.
"""

import argparse
import json
import os
import re
import statistics
import sys
import time
from contextlib import chdir
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

from rig import allow, new_user, show

# isort: split
import day_script
from support.metered_api import MeteredAPI
from support.product import commit_all, git, offhand, write
from support.programs import client_env, run
from support.provider import Provider, Raw, say
from support.screen import Screen

from offhand.core.call import ASSUMED_RATES, tokens

WRITE = 5 / 1e6  # Claude Opus 5.6, with the five-minute cache.
READ = 0.2 / 1e6
OUTPUT = 20 / 1e6
PAUSE = timedelta(hours=2)


@dataclass(frozen=True)
class Played:
    """One part of the day."""

    usd: float
    sizes: list  # Of the main conversation's requests.
    rows: list  # The ledger's.

    @property
    def spent(self):
        return sum(json.loads(row)["spent_usd"] for row in self.rows)


@dataclass(frozen=True)
class Day:
    parts: list
    diff: str
    savings: dict
    nets: list  # The ledger's, for each part.

    @property
    def usd(self):
        return sum(part.usd for part in self.parts)


def cheap_model(replies):
    """The last reply repeats. Each is priced by its size, with no cache."""
    replies = list(replies)

    def answer(request):
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        body = (reply if isinstance(reply, Raw) else say(reply)).body
        asked = tokens(json.dumps(request.body))
        answered = tokens(json.dumps(body["choices"][0]["message"]))
        cost = ASSUMED_RATES.price(asked, 0, answered)
        return Raw(body=body | {"usage": {"prompt_tokens": asked, "completion_tokens": answered, "cost": cost}})

    return answer


def play(parts, with_offhand):
    with Provider("ok") as provider, new_user(provider) as env, MeteredAPI(day_script.THINKING) as api:
        home = Path(env["HOME"])
        project = Path(env["PWD"])
        env |= client_env("claude", api, home)
        env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])
        write(day_script.FILES, project)
        commit_all(project)
        ledger = home / ".local/state/offhand/usage.jsonl"
        if with_offhand:
            offhand("setup", "--client", "claude", env=env, cwd=project, check=True)
            allow(env, "compact_when_idle = true", run=True, conversations=True, check=day_script.CHECK)
        write({ledger: ""})
        played = []
        for part in parts:
            provider.play(cheap_model(part.cheap))
            played.append(play_part(part, with_offhand, api, env, ledger, resume=bool(played)))
        git("add", ".", cwd=project)
        whole = savings(env)
        rows = iter(ledger.read_text().splitlines())  # As the pause has left them.
        nets = [net_of(list(islice(rows, len(part.rows))), env, ledger) for part in played]
        return Day(played, git("diff", "--cached", cwd=project), whole, nets)


def play_part(part, with_offhand, api, env, ledger, resume):
    script = part.with_offhand if with_offhand else part.alone
    api.script = list(script)
    api.turns = []
    api.account = []
    earlier_rows = len(ledger.read_text().splitlines())
    if part.pause:
        pause(api, env, ledger, with_offhand)
    prompt = f"{'/off ' if part.off and with_offhand else ''}Next: {part.name}"
    command = ["claude", "-p", prompt, "--allowedTools", "Edit,Write,Bash,mcp__offhand__implement"]
    done = run([*command, "--continue"] if resume else command, env, Path(env["PWD"]), timeout=600)
    assert len(api.turns) == len(script), done.stdout + done.stderr
    if with_offhand and part.verdict:
        told = done.stdout if part.off else last_input(api.turns[1])
        assert part.verdict in told, f"{part.name}: {told}"
    usd = sum(used.written * WRITE + used.cached * READ + used.output * OUTPUT for used in api.account)
    main = [used.input for used, turn in zip(api.account, api.turns, strict=True) if turn.tools == api.turns[0].tools]
    return Played(usd, main, ledger.read_text().splitlines()[earlier_rows:])


def last_input(request):
    return json.dumps([message for message in request.body["messages"] if message["role"] == "user"][-1])


def pause(api, env, ledger, with_offhand):
    """Move all that has happened into the past. With offhand, open the conversation, so that the idle timer runs."""

    def earlier_stamp(found):
        return f'"timestamp":"{(datetime.fromisoformat(found[1]) - PAUSE).isoformat()}"'

    for transcript in Path(env["HOME"]).glob(".claude/projects/**/*.jsonl"):
        transcript.write_text(re.sub(r'"timestamp":"([^"]+)"', earlier_stamp, transcript.read_text()))
    ledger.write_text("".join(f"{earlier(row)}\n" for row in ledger.read_text().splitlines()))
    api.empty_cache()
    if with_offhand:
        (main,) = Path(env["HOME"]).glob(".claude/projects/*/*.jsonl")
        with chdir(env["PWD"]), Screen(env, "--resume", main.stem) as screen:
            screen.wait_for("Compacted", seconds=120)
            time.sleep(2)  # The client writes its transcript a moment after the screen.


def earlier(row):
    fields = json.loads(row)
    return json.dumps(fields | {"ts": fields["ts"] - PAUSE.total_seconds()})


def savings(env):
    return json.loads(offhand("savings", "--json", env=env, check=True).stdout)


def net_of(rows, env, ledger):
    """What the ledger makes of these rows alone."""
    ledger.write_text("".join(f"{row}\n" for row in rows))
    return sum(totals["net_saved_usd"] for kind, totals in savings(env)["kinds"].items() if kind != "upkeep")


def measured_savings(alone, ours):
    """Each part answers for what it leaves in the conversation. So the parts sum to the difference of the two bills."""
    later_requests = sum(len(part.sizes) for part in alone.parts)
    size = 0
    gap = 0  # How much longer the conversation has become alone.
    for own, handed in zip(alone.parts, ours.parts, strict=True):
        later_requests -= len(own.sizes)
        inherited = gap * len(own.sizes) * READ
        size = handed.sizes[-1] if handed.sizes else size  # /off makes no request.
        widening = own.sizes[-1] - size - gap
        gap += widening
        yield own.usd - inherited + widening * later_requests * READ - handed.usd - handed.spent


def print_row(name, *amounts):
    print(f"{name:<34}" + "".join(f"{amount:>9.4f}" for amount in amounts))


def compare_days(parts, alone, ours):
    assert ours.diff == alone.diff, "the two days did not end with the same files"
    saved = list(measured_savings(alone, ours))
    nets = [ours.savings["kinds"]["upkeep"]["net_saved_usd"], *ours.nets[1:]]
    print(f"{'$':<34}" + "".join(f"{title:>9}" for title in ("alone", "offhand", "cheap", "saved", "ledger")))
    for part, own, handed, saving, net in zip(parts, alone.parts, ours.parts, saved, nets, strict=True):
        print_row(part.name, own.usd, handed.usd, handed.spent, saving, net)
    net = ours.savings["net_saved_usd"]
    print_row("The day", alone.usd, ours.usd, ours.savings["spent_usd"], sum(saved), net)
    show("premium bill saved", "", 1 - ours.usd / alone.usd, form="{:.0%}")
    show("  net of the cheap models", "", sum(saved) / alone.usd, form="{:.0%}")
    show("ledger's net / measured saving", "", net / sum(saved), 1, "{:.0%}")
    show("  short by", "", 1 - net / sum(saved), 0.2, "{:.0%}")
    wrong_signs = sum(saving * net <= 0 for saving, net in zip(saved, nets, strict=True))
    show("parts with the wrong sign", "", wrong_signs, 0, "{}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", type=int, help="play only so many of the day's first parts")
    count = parser.parse_args().parts
    alone = play(day_script.day()[:count], with_offhand=False)
    sizes = [size for part in alone.parts for size in part.sizes]
    print(f"Alone: {len(sizes)} requests in the conversation, of {statistics.median(sizes):,.0f} tokens at the median.")
    for title, wander in (("The worker takes the agent's steps", False), ("The worker takes each look twice", True)):
        print(f"\n{title}")
        parts = day_script.day(wander)[:count]
        compare_days(parts, alone, play(parts, with_offhand=True))


if __name__ == "__main__":
    main()
