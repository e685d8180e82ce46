"""Time every feature through every interface, with an instant model. Prints one table, the worst ratio first."""

import argparse
import subprocess
import sys
from pathlib import Path

import rig
from timings import calls, features, hooks, jobs, mod, reports, row, turns

PARTS = {
    part.__name__: part
    for part in (
        calls.beside_the_peer,
        calls.short_commands,
        hooks.hooks,
        mod.idle_turns,
        features.features,
        features.large_jobs,
        jobs.against_their_checks,
        jobs.in_a_large_tree,
        turns.long_jobs,
        reports.beside_ccusage,
        reports.long_ledger,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--tiny", action="store_true", help="small inputs and one round: the figures mean nothing")
    parser.add_argument("--transcripts", type=Path, help="a home with .claude or .codex, to compare with ccusage")
    options = parser.parse_args()
    rig.OPTIONS.tiny = options.tiny
    rig.OPTIONS.transcripts = options.transcripts
    # The hooks ignore the variable that says where bytecode goes.
    subprocess.run([sys.executable, "-m", "compileall", "-q", rig.REPOSITORY / "offhand"], check=True)
    rows = []
    for name in options.only:
        for measured in PARTS[name]():
            print(measured, file=sys.stderr, flush=True)
            rows.append(measured)
    print(row.HEADING)
    for measured in sorted(rows, key=lambda measured: -measured.strain):
        print(measured)
    for measured in rows:
        if measured.strain > 1:
            print(f"Over its limit of {measured.limit:g}: {measured.measure}")


if __name__ == "__main__":
    main()
