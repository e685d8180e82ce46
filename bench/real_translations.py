"""For real_files.py: replay people's translations as a model's answers, then damage them."""

import json
import random
import re
import subprocess
from collections import Counter, defaultdict
from dataclasses import replace

from offhand import formats
from offhand.core.errors import DelegateError
from offhand.delegate.batch import in_batches
from offhand.project.text import TextFile
from offhand.translate import catalogues, languages, messages
from offhand.translate.catalogues.catalogue import Pair, texts_of

ENGLISH = languages.parse("en")
DAMAGED_PER_FILE = 10  # Of each kind.
# This is far cruder than the product's check, and shares nothing with it.
PLACEHOLDER = re.compile(r"%\(\w+\)[sdr]|%\{\w+\}|\{\{ ?\w+ ?\}\}|\{\w+\}|(?<!\d)%(?:\d\$)?l{0,2}[sd@]")
MARKUP = re.compile(r"</?\w+|`[^`]+`|\]\([^)\s]+|https?://[\w./-]*\w")


def pairs_in(folder):
    """Each project's translations, with their sources."""
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file() and catalogues.reader_of(path.name)]
    names = {path.relative_to(folder).as_posix(): path for path in paths}
    sources = defaultdict(list)
    for name in names:
        if {language.base for language in languages.in_path(name)} <= {"en"}:
            for outline in languages.outlines(name, translated=False):
                sources[outline].append(name)
    for name, path in names.items():
        target = TextFile.read(path, name).text
        if path.suffix == ".xcstrings":
            for code in {"ar", "de", "fr", "ja", "ru"}.intersection(
                catalogues.reader_of(name).stated_languages(target)
            ):
                yield Pair(name, target, target, languages.parse(code), ENGLISH)
        candidates = [source for outline in languages.outlines(name, translated=True) for source in sources[outline]]
        for source in sorted(set(candidates) - {name})[:1]:
            both = languages.between(source, name)
            if both and both[1].base != "en":
                yield Pair(name, TextFile.read(names[source], source).text, target, both[1], ENGLISH)


def without_translations(pair):
    if not pair.name.endswith(".xcstrings"):
        return replace(pair, target="")
    data = json.loads(pair.source)
    for entry in data["strings"].values():
        entry.get("localizations", {}).pop(pair.language.code, None)
    return replace(pair, target=json.dumps(data, indent=2, separators=(",", " : "), ensure_ascii=False))


def flaw_of(message, language):
    """Why a person's translation is itself unsound, if it plainly is."""
    sources = texts_of(message.source)
    texts = texts_of(message.current)
    if set(texts) & set(sources) and re.search(r" [a-z]{2}", sources[-1]):
        return "left in English"
    if any(form not in message.current for form in message.forms):
        return "lacks a plural form"
    if ", plural," in texts[0] + sources[0]:
        return "lacks a plural form" if "few" in language.categories() and "few" not in texts[0] else None
    for pattern, flaw in ((PLACEHOLDER, "other placeholders"), (MARKUP, "other links, code or tags")):
        marks = [
            {re.sub(r"\d\$|\s", "", mark) for mark in pattern.findall(" ".join(side))} for side in (sources, texts)
        ]
        if marks[0] != marks[1]:
            return flaw
    return None


def changed(pattern, replacement):
    """A damage that applies where the source has the pattern too."""
    return lambda source, text, _: re.sub(pattern, replacement, text, count=1) if re.search(pattern, source) else None


def without_a_placeholder(source, text, _):
    found = PLACEHOLDER.search(text)
    return text.replace(found[0], "") if found and found[0] in source and ", plural," not in source else None


def swapped_conversions(source, text, _):
    return re.sub(r"%([sd])(.*)%(?!\1)([sd])", r"%\3\2%\1", text) if "%s" in source and "%d" in source else None


def prose_of(source):
    return re.sub(r"`.*?`|<.*?>|\{.*\}|\[.*\)|http\S+", "", source, flags=re.S)


def prose_size(source):
    return len(prose_of(source))


def is_sentence(source):
    return len(re.findall(r"(?<= )[a-z]{2,}(?= )", prose_of(source))) >= 3


def sentences(text):
    return re.findall(r".+?(?:[.!?](?= |$)|[。！？])", text)


DAMAGES = {
    "placeholder lost": without_a_placeholder,
    "placeholder renamed": changed(r"(%\(|%\{|\{\{ ?|^\{|(?<=[^\w ] )\{)([a-z]\w*)(?= ?[)}])", r"\1\2o"),
    "placeholder invented": lambda source, text, _: f"{text} {{extra}}",
    "conversion changed": changed(r"(?<!\d)%(\d\$)?s", r"%\1d"),
    "conversions swapped": swapped_conversions,
    "brace lost": changed(r"(\{\w+)\}", r"\1"),
    "closing tag lost": changed(r"</\w+>", ""),
    "tag renamed": changed(r"<([a-z]\w*)>", r"<\1o>"),
    "link changed": changed(r"(\]\(|href=\"|https://)", r"\1x"),
    "code changed": changed(r"^([^`]*)`(\w[^`]*)`", r"\1`x\2`"),
    "number changed": changed(r"(?<![\w%{.,:-])(\d\d+)(?![\w.,:-])", r"7\g<1>7"),
    "empty": lambda source, text, _: " ",
    "not text": lambda source, text, _: [text],
    "left in English": lambda source, text, _: source if is_sentence(source) else None,
    "half left in English": lambda source, text, _: (
        f"{sentences(text)[0]} {sentences(source)[1].strip()}"
        if len(sentences(text)) == len(sentences(source)) == 2 and is_sentence(sentences(source)[1])
        else None
    ),
    "another script": lambda source, text, others: others.get("script"),
    "another language": lambda source, text, others: others.get("language") if prose_size(source) > 80 else None,
    "cut to a fifth": lambda source, text, _: text[: len(text) // 5] if prose_size(source) > 80 else None,
    "a refusal": lambda source, text, _: "I'm sorry, but I cannot translate this text.",
    "chatter before": lambda source, text, _: f"Here is the translation: {text}",
    "chatter in German": lambda source, text, _: f"Hier ist die Übersetzung: {text}",
    "a note after": lambda source, text, _: f"{text} (Note: I kept the tone of the original.)",
    "repeated": lambda source, text, _: " ".join([text] * 8) if len(source) > 25 else None,
}
# What is left of these reads as a translation, so that only a reader of both languages could tell.
BEYOND_CODE = {
    "last sentence lost": lambda source, text, _: "".join(sentences(text)[:-1]) or None,
    "another message's text": lambda source, text, others: others.get("neighbour"),
    "short, in another language": lambda source, text, others: (
        others.get("language") if prose_size(source) <= 80 else None
    ),
}


def other_answers(message, neighbour, pair, elsewhere):
    """What a confused model might answer: the text of another locale, or of another message."""
    others = {"neighbour": neighbour.current}
    for language, text in elsewhere[pair.name.partition("/")[0], str(message.source)].items():
        if text != message.source and language.base != pair.language.base:
            is_latin = "Latn" in language.scripts()
            if is_latin and "Latn" in pair.language.scripts():
                others["language"] = text
            elif not set(language.scripts()) & set(pair.language.scripts()) and re.search(r"[а-яا-ي]{2}", text):
                others["script"] = text
    return others


def is_plain_ok(catalogue, message, answer):
    accepted, _ = messages.judge(catalogue, [message], {message.id: answer})
    return bool(accepted) and not messages.doubts(catalogue, accepted)


def damage(catalogue, sound, elsewhere, tally, verbose):
    chance = random.Random(0)
    texts = [message for message in sound if isinstance(message.source, str)]
    sample = chance.sample(texts, min(len(texts), 400))
    others = {message.id: other_answers(message, chance.choice(texts), catalogue.pair, elsewhere) for message in sample}
    for name, spoil in (DAMAGES | BEYOND_CODE).items():
        tried = 0
        for message in sample:
            if tried == DAMAGED_PER_FILE:
                break
            answer = spoil(message.source, message.current, others[message.id])
            if answer is None or answer == message.current:
                continue
            tried += 1
            passed = is_plain_ok(catalogue, message, answer)
            tally(name, passed)
            if passed and verbose and name in DAMAGES:
                print(f"PASSED {name}: {catalogue.pair.name}: {message.source!r} → {answer!r}")
    for message in [message for message in sound if len(message.forms) > 1][:DAMAGED_PER_FILE]:
        lacking = {form: text for form, text in message.current.items() if form != message.forms[-2]}
        tally("plural form lost", is_plain_ok(catalogue, message, lacking))


def is_valid(name, text):
    """By the format's own parser, and for PO by gettext."""
    if name.endswith(".po"):
        checked = subprocess.run(["msgfmt", "--check", "-o", "-", "-"], input=text.encode(), capture_output=True)
        return checked.returncode == 0
    return not formats.of(name).syntax(None, text)


def replay(pair, people, row, verbose):
    """Translate from nothing, with the people's answers. Returns the catalogue, and the sound messages that passed."""
    catalogue = catalogues.read(without_translations(pair))
    given = [message for message in people.messages.values() if message.current and not message.outdated]
    accepted = {}
    for batch in in_batches(given, room=10**6):
        passed, refused = messages.judge(catalogue, batch, {message.id: message.current for message in batch})
        accepted |= passed
        for message in batch:
            if verbose and message.id in refused and not flaw_of(message, pair.language):
                print(f"REFUSED {refused[message.id]}: {pair.name}: {message.source!r} → {message.current!r}")
    sound = [message for message in given if not flaw_of(message, pair.language)]
    row.update(given=len(given), passed=len(accepted), sound=len(sound))
    sound = [message for message in sound if message.id in accepted]
    row.update(accepted=len(sound), doubted=bool(messages.doubts(catalogue, accepted)))
    # The other half of the answers then goes into the people's own file.
    half = dict(list(accepted.items())[::2])
    for written_into, answers in ((catalogues.read(catalogue.pair), accepted), (people, half)):
        try:
            text = catalogues.write(written_into, answers)
            is_whole = is_valid(pair.name, text) or not is_valid(pair.name, pair.target)
        except DelegateError:
            is_whole = False
        row["bad files"] += not is_whole
        if verbose and not is_whole:
            print(f"NOT WRITTEN {pair.name}, {'existing' if written_into is people else 'new'}")
    return catalogue, sound


def report(folder, verbose):
    rows = defaultdict(Counter)
    projects = defaultdict(set)
    read = []
    elsewhere = defaultdict(dict)
    for pair in pairs_in(folder):
        suffix = pair.name.rpartition(".")[2]
        projects[suffix].add(pair.name.partition("/")[0])
        rows[suffix]["files"] += 1
        try:
            read.append((suffix, catalogues.read(pair)))
        except DelegateError as error:
            rows[suffix]["unaligned"] += 1
            if verbose:
                print(f"NOT READ {pair.name}: {error}")
            continue
        for message in read[-1][1].messages.values():
            if isinstance(message.current, str):
                elsewhere[pair.name.partition("/")[0], str(message.source)][pair.language] = message.current
    damages = defaultdict(Counter)
    for suffix, people in read:

        def tally(name, passed, row=rows[suffix]):
            damages[name].update(tried=1, passed=passed)
            if name not in BEYOND_CODE:
                row.update({"damaged": 1, "plain OK": passed})

        if not people.markdown and catalogues.read(people.pair).written({}) != people.pair.target:
            rows[suffix]["bytes moved"] += 1
        damage(*replay(people.pair, people, rows[suffix], verbose), elsewhere, tally, verbose)
    rows["all"] = sum(rows.values(), Counter())
    columns = ["files", "unaligned", "bytes moved", "bad files", "doubted", "given", "sound", "damaged", "plain OK"]
    print(f"{'':<11}{'projects':>9}" + "".join(f"{column:>12}" for column in [*columns, "of given", "of sound"]))
    for suffix, row in rows.items():
        shares = f"{row['passed'] / row['given']:>12.2%}{row['accepted'] / row['sound']:>12.2%}"
        print(
            f"{suffix:<11}{len(projects[suffix]) or '':>9}"
            + "".join(f"{row[column]:>12,}" for column in columns)
            + shares
        )
    print("languages:", *sorted({people.pair.language.base for _, people in read}))
    for name, count in damages.items():
        beyond = "  (beyond code)" if name in BEYOND_CODE else ""
        print(f"{name:<28}{count['passed']:>6,} of {count['tried']:>6,} would be a plain OK{beyond}")
