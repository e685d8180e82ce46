"""Score the router on labelled prompts: JSON Lines files whose rows have task, accept, lane and source."""

import argparse
import json
from collections import defaultdict
from pathlib import Path

from offhand.models.routing import route


def show(name: str, results: list[bool]) -> None:
    if results:
        right = sum(results)
        print(f"{name:<32}{right:>5}/{len(results):<5}{right / len(results):>7.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="files of labelled prompts")
    parser.add_argument("--sources", help="score only these sources, separated by commas")
    args = parser.parse_args()

    rows = [json.loads(line) for path in args.paths for line in path.read_bytes().splitlines() if line.strip()]
    if args.sources:
        wanted = set(args.sources.split(","))
        if unknown := wanted - {row["source"] for row in rows}:
            parser.error(f"no rows from: {', '.join(sorted(unknown))}")
        rows = [row for row in rows if row["source"] in wanted]
    if not rows:
        parser.error("no rows to score")

    lanes: dict[str, list[bool]] = defaultdict(list)
    sources: dict[str, list[bool]] = defaultdict(list)
    not_qwen: list[bool] = []
    for row in rows:
        right = route(row["task"]).alias in row["accept"]
        if row["lane"] == "not_qwen":  # nearly any answer is right, so these rows would flatter the total
            not_qwen.append(right)
        else:
            lanes[row["lane"]].append(right)
            sources[row["source"]].append(right)

    show("overall", [right for results in lanes.values() for right in results])
    for kind, groups in (("lane", lanes), ("source", sources)):
        for name, results in sorted(groups.items()):
            show(f"{kind} {name}", results)
    show("not_qwen (scored apart)", not_qwen)


if __name__ == "__main__":
    main()
