"""Let several tests look at one slow run."""

import inspect

import pytest

_NAMES = set()


def shared_run(function):
    """Make a fixture that runs once for each set of parameters, with the fixtures of the first test to ask for it.

    Later tests have homes of their own, so it must return all that they need to know.
    """
    _NAMES.add(function.__name__)
    seen = {}

    @pytest.fixture(name=function.__name__)
    def fixture(request):
        key = _parameters(request.node)
        if key not in seen:
            seen[key] = function(*map(request.getfixturevalue, inspect.signature(function).parameters))
        return seen[key]

    return fixture


def keep_in_one_process(test):
    """Send this test to the same xdist process as the others that share its run."""
    for name in _NAMES.intersection(test.fixturenames):
        test.add_marker(pytest.mark.xdist_group(f"{name}-{_parameters(test)}".rstrip("-")))


def _parameters(test):
    return test.callspec.id if hasattr(test, "callspec") else ""
