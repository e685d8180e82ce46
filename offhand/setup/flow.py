"""Set-up from start to finish."""

from collections.abc import Sequence

from offhand.core import config
from offhand.core.errors import DelegateError
from offhand.setup import (
    clients,
    environments,
    model_source,
    probing,
    proxy,
    registration,
    shim,
    stored,
    terminal,
    trial,
)
from offhand.setup.providers import PROVIDERS

_GUARDS = """
Guards are two optional hooks for Claude Code. One turns back a whole read of a file of 50 kB or more, and points to
a cheap model. The other turns back a rerun of a check that `implement` has just passed. A second try always passes."""
_READY = """
Ready. Each project needs one yes from you: for its files to be used, and its tests to run in a sandbox.
In your project, run `offhand allow --run --check "YOUR TEST COMMAND"`. Then restart your agent."""


def set_up(wanted: Sequence[str], guards: bool, local: str | None, model: str | None = None) -> None:
    """Connect the models, probe them, and register with the `wanted` clients, or else with those that are found."""
    choices = [*clients.known(), "none"]
    for name in wanted:
        if name not in choices:
            raise DelegateError(f"No client is called {name}. Choose from: {', '.join(choices)}.")
    settings = config.load()
    try:
        with stored.restored_on_failure():
            if not model_source.connect(settings, local, model):
                _run_trial()
                return
            command = environments.server_command()
            print("Asking each model for one word, through the server:")
            probing.require(command)
    except BaseException:
        proxy.stop()  # It may hold what was just taken back.
        raise
    shim.install(command[0])
    if wanted:
        _register([name for name in wanted if name != "none"], command, guards)
    else:
        _register_found_clients(command, guards)
    if list(wanted) == ["none"] and clients.plugin_is_enabled():  # This is the plugin's own way to set up.
        print(clients.known()["claude"].note)
    print(_READY)


def _run_trial() -> None:
    keys = ", ".join(provider.key for provider in PROVIDERS)
    next_step = f"Next: export one of {keys} (or start Ollama, LM Studio or llama.cpp) and run setup again."
    print("There is no key and no local model server, so this is a trial with a tiny model.")
    try:
        trial.run()
    except DelegateError as error:
        raise DelegateError(f"The trial cannot run here: {error}\n{next_step}") from None
    print(f"That model is too weak for real chores, so it was stopped and nothing was registered.\n{next_step}")


def _register_found_clients(command: list[str], guards: bool) -> None:
    names = []
    for name in clients.found():
        is_upgrade = clients.has(name, "server")
        if name == "claude" or is_upgrade or _offer(f"offhand to {name}", f"--client {name}"):
            names.append(name)
    if "claude" not in names:
        print(f"Claude Code was not found. For any MCP client:\n{clients.snippet(command)}")
    elif not guards and not clients.has("claude", "guards"):
        print(_GUARDS)
        guards = _offer("the guards", "--guards")
    _register(names, command, guards)


def _register(names: Sequence[str], command: list[str], guards: bool) -> None:
    """Register with each client, and then raise the failures together."""
    failures = []
    for name in dict.fromkeys(names):
        try:
            registration.install(name, command, guards)
        except DelegateError as error:
            failures.append(f"Not set up for {name}: {error}")
    if failures:
        raise DelegateError("\n".join(failures))


def _offer(what: str, flag: str) -> bool:
    """Ask whether to add something. Without a terminal, name the option that adds it."""
    if terminal.interactive():
        return terminal.confirm(f"Add {what}?")
    print(f"To add {what}, run: offhand setup {flag}")
    return False
