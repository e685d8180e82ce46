"""A tiny project to ask `research` about."""

from support.product import call, write
from support.provider import use
from support.shop import tool_results

CART = "import math\n\n\ndef total(items):\n    net = sum(i.price for i in items)\n    return math.ceil(net)\n"
GOOD = "In src/cart.py:4 `def total(`."


def write_sources():
    write({"src/cart.py": CART, "src/big.py": "x = 1\n" * 5000, "my docs/read me.md": "Totals round up.\n"})


def research(provider, *script, **arguments):
    provider.play(*script)
    return call("research", question="Where is the total calculated?", **arguments).text


def use_tools(provider, *calls, **arguments):
    """What the worker is told when it makes these tool calls."""
    research(provider, use(*calls), GOOD, **arguments)
    return tool_results(provider)
