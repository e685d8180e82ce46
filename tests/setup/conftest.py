"""No client, worker or provider address of the developer's is found."""

import pytest
from support.clients import EDITABLE, install_program

from offhand.setup import providers, proxy


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """The whole PATH."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    for provider in providers.PROVIDERS:
        monkeypatch.delenv(provider.base, raising=False)
    yield folder
    proxy.stop()


@pytest.fixture
def stubs(programs):
    """Clients whose `mcp add` only notes how it was called, so that every edit is offhand's own."""
    for name in EDITABLE:
        install_program(programs, name, f'echo {name} "$@" $ANTHROPIC_API_KEY >> "{programs}/calls"')
    return programs
