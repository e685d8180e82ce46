"""Small requests to `delegate`, and scripted models that answer from the file that they are shown."""

import re

from support.product import call

ENGLISH = {"hello": "Hello there", "sum": "You owe {total}", "bye": "Goodbye for now"}


def ask(**arguments):
    return call("delegate", **{"task": "Summarise: the lift is broken."} | arguments)


def answer(result):
    assert not result.failed, result.text
    return result.text.rpartition("\n\n[")[0]


def translate(source, *out):
    return call("delegate", task="Translate into German", files=[source], out=list(out))


def shown(request):
    """The last file in a request's first message."""
    return re.findall(r'<file path="[^"]*">\n(.*?)</file>', request.body["messages"][0]["content"], re.S)[-1]


def german(request):
    return (
        shown(request)
        .replace("Hello there", "Hallo")
        .replace("You owe", "Offen:")
        .replace("Goodbye for now", "Bis dann")
    )
