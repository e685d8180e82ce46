"""What an Explore subagent costs in the real Claude Code, alone and answered by `research`. Models are scripted."""

from contextlib import contextmanager
from pathlib import Path

from rig import allow, new_user, show

# isort: split
from support.packages import DJANGO, source_package
from support.product import offhand, write
from support.programs import client_env, run
from support.provider import Provider, use
from support.vendor_api import Call, Say, VendorAPI

from offhand.core.call import tokens
from offhand.core.config import Settings
from offhand.reports import prices

# An Explore of twelve turns, with the median sizes of those in public conversations.
TURNS = 12
QUESTION_SIZE = 920
READ_PER_TURN = 13_200
ANSWER_SIZE = 6100
RATES = prices.load(Settings()).of("claude-opus-5-6")


@contextmanager
def claude_code(provider, with_offhand):
    with new_user(provider) as env, VendorAPI() as api:
        env |= client_env("claude", api, Path(env["HOME"]))
        if with_offhand:
            offhand("setup", "--client", "claude", "--guards", env=env, cwd=env["PWD"], check=True)
            allow(env, run=True)
        yield env, api


def sources():
    """Two files of Django's for each turn that reads."""
    paths = sorted(source_package(DJANGO).glob("django/db/**/*.py"))
    fitting = [path for path in paths if path.stat().st_size > READ_PER_TURN / 2][: 2 * (TURNS - 1)]
    starts = [path.read_text()[: READ_PER_TURN // 2].rpartition("\n")[0] + "\n" for path in fitting]
    return {f"db/part{number}.py": text for number, text in enumerate(starts)}


def right_answer(files):
    lines = []
    for name, text in files.items():
        for number, line in enumerate(text.splitlines(), 1):
            if line.startswith("class ") and "`" not in line:
                lines.append(f"{name}:{number} `{line}` takes part in turning a query into SQL for one backend.")
            if line.startswith("    def ") and len("\n".join(lines)) < ANSWER_SIZE:
                lines.append(f"{name}:{number} `{line.strip()}` is one of the steps on the way from a query to SQL.")
    return "\n".join(lines)[:ANSWER_SIZE].rpartition("\n")[0]


def price(requests, replies, cached_at_start):
    """One context's requests. Each reads from the cache what the one before it sent."""
    usd = 0
    cached = cached_at_start
    for request, reply in zip(requests, replies, strict=True):
        size = tokens(request.text)
        usd += cached * RATES.cached + (size - cached) * RATES.input * prices.WRITE_FACTOR
        usd += tokens(repr(reply)) * RATES.output
        cached = size
    return usd / 1e6


def explore(with_offhand, endpoint_up=True):
    """The premium dollars for the whole prompt: in a conversation under way, and as a conversation's first."""
    files = sources()
    answer = right_answer(files)
    question = ("Find out how a query is turned into SQL, and name each class involved. " * 20)[:QUESTION_SIZE]
    arguments = {"subagent_type": "Explore", "description": "Query to SQL", "prompt": question}
    main_script = [Call("Agent", arguments | {"run_in_background": False}), Say("It goes through the compiler.")]
    names = list(files)
    pairs = zip(names[::2], names[1::2], strict=True)
    explore_script = [*([Call("Read", {"file_path": name}) for name in pair] for pair in pairs), Say(answer)]
    if with_offhand and endpoint_up:
        explore_script = []
    with Provider() as provider, claude_code(provider, with_offhand) as (env, api):
        write(files, env["PWD"])
        provider.play(use(*(("read_file", {"path": name}) for name in names)), answer)
        if not endpoint_up:
            provider.shutdown()
            provider.server_close()
        api.script = [Say("Hello."), main_script[0], *explore_script, main_script[1]]
        run(["claude", "-p", "Hello."], env, Path(env["PWD"]))
        run(["claude", "-p", "How does a query become SQL?", "--continue"], env, Path(env["PWD"]))
    opening, asking, *exploring, answered = api.turns
    assert answer.partition(" ")[0] in answered.text, "the answer did not reach the agent"
    subagent = price(exploring, explore_script, 0)
    warm = price([asking, answered], main_script, tokens(opening.text)) + subagent
    cold = price([asking, answered], main_script, 0) + subagent
    print(f"{len(api.turns) - 1:>3} requests, {len(answered.text) - len(asking.text):,} characters added")
    return warm, cold


def main():
    alone, alone_cold = explore(with_offhand=False)
    ours, ours_cold = explore(with_offhand=True)
    down, _ = explore(with_offhand=True, endpoint_up=False)
    show("a twelve-turn Explore", f"${ours:.3f}; alone ${alone:.3f}", ours / alone, 0.15, "{:.1%}")
    show(
        "  with nothing cached yet",
        f"${ours_cold:.3f}; alone ${alone_cold:.3f}",
        ours_cold / alone_cold,
        None,
        "{:.1%}",
    )
    show("  with the endpoint down", f"${down:.3f}", down / alone, None, "{:.1%}")


if __name__ == "__main__":
    main()
