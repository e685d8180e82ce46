"""The masks both ways: how many made-up secrets get past them, and how many lines of real projects they touch.

    python bench/masking.py [FOLDER...] [--list] [--seed N]

Every masked line is counted, the rightly masked ones too, so the rate is an upper bound on wrong masks.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import rig  # noqa: F401  It puts the package on the path.
import secret_places

from offhand.secrets.mask import Masks
from offhand.secrets.mask_files import FileKind, kind_of


def texts(folder: Path) -> Iterator[tuple[str, str]]:
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and not name.startswith(".git/"):
            try:
                yield name, path.read_text(encoding="utf-8")
            except UnicodeDecodeError:
                continue


def measure(folder: Path, listed: bool) -> None:
    lines = 0
    masked = 0
    refused = 0
    size = 0
    seconds = 0.0
    for name, text in texts(folder):
        if kind_of(name, text) is FileKind.SECRET:
            refused += 1
            if listed:
                print(f"{name}: never read")
            continue
        started = time.process_time()
        hidden = Masks().hide(text, name)
        seconds += time.process_time() - started
        size += len(text.encode())
        for number, (before, after) in enumerate(zip(text.split("\n"), hidden.split("\n"), strict=True), 1):
            lines += 1
            masked += before != after
            if listed and before != after:
                column = max(after.index("OFFHAND_MASK") - 70, 0)
                print(f"{name}:{number}: {before[column : column + 130].strip()}")
    megabytes = size / 1e6
    print(
        f"{folder.name}: {masked:,} of {lines:,} lines masked (one in {lines // max(masked, 1):,}), "
        f"{refused} files never read, {megabytes:.1f} MB at {seconds / megabytes:.3f} s a MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--list", action="store_true", help="print each masked line, to judge it")
    parser.add_argument("--seed", type=int, default=1, help="for the made-up secrets")
    args = parser.parse_args()
    secret_places.report(args.seed)
    for folder in args.folders:
        measure(folder, args.list)


if __name__ == "__main__":
    main()
