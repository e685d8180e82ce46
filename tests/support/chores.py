"""Small requests to `delegate`, and scripted models that answer from the file that they are shown."""

import asyncio
import json
import re

from support.product import call, call_with, connect, write

ENGLISH = {"hello": "Hello there", "sum": "You owe {total}", "bye": "Goodbye for now"}


def ask(**arguments):
    return call("delegate", **{"task": "Summarise: the lift is broken."} | arguments)


def ask_twice(between=lambda: None, **arguments):
    """Two calls to one server, which keeps what it learns of the endpoint. Returns the second one's result."""
    arguments = {"task": "Summarise: the lift is broken."} | arguments

    async def both():
        async with connect() as client:
            await call_with(client, "delegate", **arguments)
            between()
            return await call_with(client, "delegate", **arguments)

    return asyncio.run(both())


def answer(result):
    assert not result.failed, result.text
    return result.text.rpartition("\n\n[")[0]


def translate(source, *out, task="Translate", **arguments):
    return call("delegate", task=task, files=[source], out=list(out), **arguments)


def edit(name, text, task="Make the change", **arguments):
    """Save a file, and have it edited in place."""
    write({name: text})
    return call("delegate", task=task, files=[name], out=[name], **arguments)


def verdict(result):
    return re.match(r"[A-Z]+( unverified)?", result.text)[0]


def edit_block(old, new):
    return f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


def shown(request):
    """The last file in a request's first message."""
    return re.findall(r'<file path="[^"]*">\n(.*?)</file>', request.body["messages"][0]["content"], re.S)[-1]


def asked(request):
    """The messages of a request for translations."""
    return json.loads(request.last[request.last.rindex("\n\n{\n") :])


def translator(words):
    """A model that translates by replacing these words."""

    def translated(text):
        if isinstance(text, dict):
            return {key: translated(inner) for key, inner in text.items()}
        for old, new in words.items():
            text = text.replace(old, new)
        return text

    return lambda request: json.dumps(translated(asked(request)))


german = translator({"Hello there": "Hallo", "You owe": "Offen:", "Goodbye for now": "Bis dann"})
