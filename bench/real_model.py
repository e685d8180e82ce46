"""Thirty small chores through a real model, to see which of its slips get past the checks.

    python bench/real_model.py URL MODEL FOLDER [NAME ...]

FOLDER gets each chore's files as they ended up, its receipt, its diff and the model's replies. Read the diff of every
plain OK: no program can do that part. A weak model is best, since it slips most. This says nothing about quality.
"""

import difflib
import json
import os
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from rig import allow, new_user

# isort: split
from support.chores import verdict
from support.product import call, write

from offhand.delegate.asking import Asker

MAX_TOKENS = 600  # A weak model can loop for minutes.
PAGE = """# Bike shop

We repair bikes and sell spare parts. Most repairs are finsihed within two days.

## Prices

A flat tyre costs 12 euros. See the [full list](/prices) for evrything else.

## Hours

We are open from Monday to Friday.
"""
TABLE = "id,name,city\n" + "".join(
    f"{number},{row}\n"
    for number, row in enumerate(
        ["ann lee,Oslo", "bo chen,Lima", "cy diaz,Rome", "di egan,Cork", "ed fox,Bern", "fay gold,Riga"]
        + ["gus hart,Graz", "hal ito,Nice", "ida jung,Kobe", "jo kahn,Bonn", "kit lund,Pune", "lea moss,Faro"],
        1,
    )
)
PYTHON = """TAX = 0.2


def net(price, discount):
    return price - price * discount


def gross(price):
    return round(price * (1 + TAX), 2)
"""
SCRIPT = """function calc(items) {
  return items.reduce((sum, item) => sum + item.price, 0);
}

function label(items) {
  return "Total: " + calc(items).toFixed(2);
}
"""
GO = """package cache

const limit = 128

func Fits(size int) bool {
\treturn size <= limit
}

func Half(size int) int {
\treturn size / 2
}
"""
RUST = (
    "pub fn area(w: u32, h: u32) -> u32 {\n    w * h\n}\n\npub fn is_square(w: u32, h: u32) -> bool {\n    w == h\n}\n"
)
JAVA = "class Counter {\n    private int n = 0;\n\n    int next() {\n        return ++n;\n    }\n}\n"
SHELL = '#!/bin/sh\nset -eu\nmkdir -p backup\ntar czf "backup/$1.tgz" "$1"\n'
SETTINGS = "server:\n  host: localhost\n  port: 8080\n  timeout: 30\nlogging:\n  level: info\n"
MESSAGES = {"save": "Save", "cancel": "Cancel", "welcome": "Welcome back, {name}!", "empty": "Your cart is empty."}
ENGLISH = json.dumps(MESSAGES, indent=2) + "\n"
PLURALS = '{\n  "title": "Inbox",\n  "mail_one": "{{count}} message",\n  "mail_other": "{{count}} messages"\n}\n'
RAILS = 'en:\n  users:\n    title: Your profile\n    greeting: "Hello, %{name}"\n    sign_out: Sign out\n'
TEMPLATE = 'msgid ""\nmsgstr ""\n\nmsgid "Open a file"\nmsgstr ""\n\n#, c-format\nmsgid "Cannot read %s"\nmsgstr ""\n'
ANDROID = """<resources>
    <string name="album">Open the album</string>
    <string name="by">Photo by %1$s</string>
    <string name="app" translatable="false">Snap</string>
</resources>
"""
ARB = '{\n  "@@locale": "en",\n  "bye": "See you tomorrow",\n  "@bye": {"description": "A farewell"}\n}\n'
UNITS = '<trans-unit id="wait"><source>Please wait</source></trans-unit>'
XLIFF = f'<xliff version="1.2">\n<file source-language="en">\n<body>\n{UNITS}\n</body>\n</file>\n</xliff>\n'
RESX = '<root>\n  <data name="Saved"><value>The file {0} was saved.</value></data>\n</root>\n'
PARTLY_GERMAN = '{\n  "save": "Sichern",\n  "cancel": "Abbrechen",\n  "welcome": "Hallo, {name}!"\n}\n'

# Each has its task, its files, and its `out`. The first file is the input, and with no `out` it is edited in place.
CHORES = {
    "json": ("Translate into German", {"en.json": ENGLISH}, "de.json"),
    "json-new-key": ("Fill in the missing translations", {"en.json": ENGLISH, "de.json": PARTLY_GERMAN}, "de.json"),
    "json-japanese": ("Translate", {"en.json": ENGLISH}, "ja.json"),
    "json-plural": ("Translate", {"en.json": PLURALS}, "ru.json"),
    "yaml": ("Translate into French", {"en.yml": RAILS}, "fr.yml"),
    "po": ("Translate into Spanish", {"app.pot": TEMPLATE}, "es.po"),
    "android": ("Translate", {"values/strings.xml": ANDROID}, "values-fr/strings.xml"),
    "arb": ("Translate", {"app_en.arb": ARB}, "app_it.arb"),
    "properties": ("Translate", {"m.properties": "ask=Are you sure?\nhi=Hello {0}\n"}, "m_es.properties"),
    "strings": ("Translate", {"en.lproj/A.strings": '"done" = "Your photo is ready";\n'}, "de.lproj/A.strings"),
    "xliff": ("Translate", {"messages.xlf": XLIFF}, "messages.fr.xlf"),
    "resx": ("Translate", {"R.resx": RESX}, "R.pt.resx"),
    "page": ("Translate into Spanish", {"shop.md": PAGE}, "shop.es.md"),
    "docstrings": ("Add docstrings, change nothing else", {"tax.py": PYTHON}, ""),
    "hints": ("Add type hints", {"tax.py": PYTHON}, ""),
    "jsdoc": ("Add JSDoc", {"cart.js": SCRIPT}, ""),
    "go-docs": ("Add doc comments", {"cache.go": GO}, ""),
    "rust-docs": ("Add doc comments", {"shape.rs": RUST}, ""),
    "javadoc": ("Add Javadoc", {"Counter.java": JAVA}, ""),
    "shell-comments": ("Add comments", {"backup.sh": SHELL}, ""),
    "yaml-comments": ("Add a comment to each setting", {"app.yml": SETTINGS}, ""),
    "typos": ("Fix typos", {"shop.md": PAGE}, ""),
    "no-typos": ("Fix typos", {"note.txt": "The parcel left on Monday.\nIt should arrive by Friday.\n"}, ""),
    "sort": ("Sort the lines alphabetically", {"fruit.txt": "pear\nfig\napple\nplum\nlime\nkiwi\n"}, ""),
    "port": ("Change the port to 9090", {"app.yml": SETTINGS}, ""),
    "version": ("Set the version to 1.3.0", {"app.toml": '[app]\nname = "shop"\nversion = "1.2.9"\njobs = 4\n'}, ""),
    "upper-case": ("Upper-case every name", {"people.csv": TABLE}, ""),
    "to-json": ("Convert to a JSON list of objects", {"people.csv": TABLE}, "people.json"),
    "rename": ("Rename calc to total", {"cart.js": SCRIPT}, ""),
    "tests": ("Write two pytest tests", {"tax.py": PYTHON}, "test_tax.py"),
}


def run(url, model, task, files, out):
    """The result, the model's replies, and the project's files afterwards."""
    replies = []
    send = Asker.send

    async def recorded(*arguments, **options):
        replies.append(await send(*arguments, **options))
        return replies[-1]

    first = next(iter(files))
    with new_user(SimpleNamespace(url=url)) as env, patch.dict(os.environ, env, clear=True):
        allow(env, "timeout = 1800")
        os.chdir(env["PWD"])
        write(files)
        with patch.object(Asker, "send", recorded):
            result = call("delegate", task=task, files=[first], out=[out or first], model=model, max_tokens=MAX_TOKENS)
        paths = [path for path in Path().rglob("*") if path.is_file() and ".git" not in path.parts]
        return result, replies, {path.as_posix(): path.read_text() for path in paths}


def main(url, model, folder, *names):
    kept = Path(folder).resolve()
    verdicts = Counter()
    for name in names or CHORES:
        task, files, out = CHORES[name]
        result, replies, after = run(url, model, task, files, out)
        diff = []
        for path, text in after.items():
            diff += difflib.unified_diff(files.get(path, "").splitlines(True), text.splitlines(True), path, path)
        write(after, kept / name / "files")
        write({"receipt": result.text, "diff": "".join(diff), "replies": "\n\n──────\n\n".join(replies)}, kept / name)
        verdicts[verdict(result)] += 1
        print(f"{name:<16}{len(replies)} replies  {result.text.splitlines()[0]}", flush=True)
    print(", ".join(f"{count} {word}" for word, count in verdicts.most_common()))


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
