"""For real_files.py: cite lines of real files in each form that models write, truly and then falsely."""

import random
import re
from collections import Counter
from pathlib import Path

from offhand.project import citations
from offhand.project.source_material import SourceMaterial

FORMS = [
    "It is at {path}:{line} `{text}`.",
    "See `{path}:{line}`: `{text}`",
    "({path}#L{line}-L{line}) `{text}`",
    "On line {line} of {path}: `{text}`",
    "**{path}**, line {line}: `{text}`",
    "In {path}:\n- Line {line}: `{text}`",
    "{path}:{line}\n```\n{text}\n```",
    "{path}:{line} has it:\n> {text}",
]


def damaged(place, lines, chance):
    """Each way to make a true citation false."""
    path = Path(place["path"])
    words = re.findall(r"[A-Za-z]{3,}", place["text"])
    return {
        "another file name": place | {"path": path.with_stem(f"{path.stem}_helpers2").as_posix()},
        "a line past the end": place | {"line": len(lines) + 50},
        "a word changed": place | {"text": place["text"].replace(chance.choice(words), "invented", 1)},
    }


def is_right(answer, evidence, place):
    """Whether it passed, and whether every place that it then gives holds the quoted text."""
    parts = citations.check(answer, evidence)
    places = [citation.place for part in parts for citation in part.citations]
    passed = not any(part.faults for part in parts)
    text = "".join(place["text"].split()).lower()
    true = all(text in "".join(evidence.file(found.name).lines[found.first - 1].split()).lower() for found in places)
    return passed, bool(places) and true


def report(root, verbose):
    names = sorted(path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())
    sources = [name for name in names if re.search(r"\.(py|[jt]sx?|go|rs|java|rb|c|php|md|ya?ml)$", name)]
    chance = random.Random(0)
    evidence = SourceMaterial(names, lambda name: (root / name).read_text(errors="replace").split("\n"), [])
    tried = Counter()
    wrong = Counter()
    for name in chance.sample(sources, min(300, len(sources))):
        lines = evidence.file(name).lines
        quotable = [
            n for n, line in enumerate(lines, 1) if re.fullmatch(r"(?=.*[A-Za-z]{3})[^`]{20,120}", line.strip())
        ]
        if not quotable:
            continue
        number = chance.choice(quotable)
        place = {"path": name, "line": number, "text": lines[number - 1].strip()}
        for form in FORMS:
            tried["sound"] += 1
            wrong["sound"] += is_right(form.format(**place), evidence, place) != (True, True)
            for damage, false_place in damaged(place, lines, chance).items():
                passed, repaired = is_right(form.format(**false_place), evidence, false_place)
                tried[damage] += 1
                wrong[damage] += passed and not repaired
                if verbose and passed and not repaired:
                    print(f"PASSED {damage}: {form.format(**false_place)}")
    for kind, count in tried.items():
        print(f"{kind:<22}{count - wrong[kind]:>6} of {count} {'passed' if kind == 'sound' else 'caught or repaired'}")
