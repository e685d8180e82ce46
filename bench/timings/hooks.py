"""What the settings hooks cost, and the mod's events that do work."""

from functools import partial

from rig import in_turns

from timings import workloads
from timings.interfaces import bare_python, hook_cost, through_the_mod, user_with
from timings.row import Row, growth

SILENT = r"\A\Z"


def hooks():
    for name, workload_at in workloads.MOD_EVENTS.items():
        yield growth(f"Mod: {name}", through_the_mod, workload_at)
    with user_with(workloads.one_line_edit(1)) as env:

        def shell(scale):
            output = "x" * 30_000 * scale
            return {"tool_name": "Bash", "tool_input": {"command": "pytest -q | tail"}, "tool_response": output}

        def hint(scale):
            return hook_cost(env, "hint", SILENT, hook_event_name="PostToolBatch", tool_calls=[shell(scale)])

        yield growth("Hook: hint, 30 kB of output", hint, int)
        read = {"tool_name": "Read", "tool_input": {"file_path": "all.py", "limit": 20}}
        usual = {
            "reminder": partial(hook_cost, env, "reminder", "^offhand:"),
            "hint, silent": partial(hint, 1),
            "read guard, silent": partial(hook_cost, env, "guard", SILENT, **read),
            "rerun guard, silent": partial(hook_cost, env, "guard", SILENT, **shell(1)),
        }
        for name, hook in usual.items():
            pairs = [(ours.seconds, bare.seconds) for ours, bare in in_turns(101, hook, partial(bare_python, env))]
            yield Row(f"Hook: {name}", "bare Python", pairs, 3)
