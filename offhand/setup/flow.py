"""Set-up from start to finish."""

from collections.abc import Sequence

from offhand.core import config
from offhand.core.errors import DelegateError
from offhand.setup import clients, environments, models, probing, proxy, registration, shortcut, stored, terminal, trial
from offhand.setup.providers import PROVIDERS
from offhand.setup.terminal import say

_GUARDS = "Claude Code's two optional guard hooks (see docs/hooks.md)"


def set_up(wanted: Sequence[str], guards: bool, local: str | None, model: str | None = None) -> None:
    """`wanted` are the clients that the user named, if any."""
    choices = [*clients.known(), "none"]
    for name in wanted:
        if name not in choices:
            raise DelegateError(f"No client is called {name}. Choose from: {', '.join(choices)}.")
    settings = config.load()
    try:
        with stored.restored_on_failure():
            if not models.connect(settings, local, model):
                _run_trial()
                return
            command = environments.server_command()
            print("Asking each model for one word, through the server:")
            probing.require(command)
    except BaseException:
        proxy.stop()  # It may hold what was just taken back.
        raise
    say(shortcut.install(command[0]))
    if wanted:
        _register([name for name in wanted if name != "none"], command, guards)
    else:
        _register_found_clients(command, guards)
    if list(wanted) == ["none"] and clients.plugin_is_enabled():  # This is the plugin's own way to set up.
        print(clients.known()["claude"].note)
    print("\nReady. Restart your agent, and run `offhand allow` in each project whose files offhand may use.")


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
        is_upgrade = clients.readable_command(clients.known()[name]) is not None
        if name == "claude" or is_upgrade or _offer(f"offhand to {name}", f"--client {name}"):
            names.append(name)
    if "claude" not in names:
        print(f"Claude Code was not found. For any MCP client:\n{clients.snippet(command)}")
    elif not guards and not _has_guards():
        guards = _offer(_GUARDS, "--guards")
    _register(names, command, guards)


def _has_guards() -> bool:
    try:
        return clients.parts_of(clients.known()["claude"])["guards"].is_installed()
    except DelegateError:  # Registering runs into the same fault, and reports it.
        return False


def _register(names: Sequence[str], command: list[str], guards: bool) -> None:
    """One client's failure does not hold up the others."""
    failures = []
    for name in dict.fromkeys(names):
        try:
            say(registration.install(name, command, guards))
        except DelegateError as error:
            failures.append(f"Not set up for {name}: {error}")
    if failures:
        raise DelegateError("\n".join(failures))


def _offer(what: str, flag: str) -> bool:
    if terminal.interactive():
        return terminal.ask(f"Add {what}? [y/N]").lower() in ("y", "yes")
    print(f"To add {what}, run: offhand setup {flag}")
    return False
