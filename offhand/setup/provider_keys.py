"""Get a provider's key from the environment or the person. One that may be the premium agent's takes a yes."""

import getpass
import os
from collections.abc import Sequence

from offhand.core.errors import DelegateError
from offhand.setup import stored, terminal
from offhand.setup.providers import PROVIDERS, Provider

_PREMIUM_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY")


def in_environment(among: Sequence[Provider] = PROVIDERS) -> dict[str, str]:
    """Return each provider's key and address from the environment, less any key of the main agent's."""
    premium = {_variable(name) for name in _PREMIUM_KEYS} - {""}
    found = {}
    for provider in among:
        key = _variable(provider.key) or _variable(provider.other_key)
        if provider.may_be_premium:
            continue
        if key in premium or _is_anthropic_key(key):
            print(f"Left {provider.key} alone: it holds your main agent's key.")
        elif key:
            found[provider.key] = _checked(key, provider.key)
        found |= _address(provider)
    return found


def offer_premium(among: Sequence[Provider] = PROVIDERS) -> dict[str, str]:
    """Return the first key of the main agent's kind that the person agrees to, if any."""
    for provider in among:
        key = _variable(provider.key)
        is_for_another_host = _variable(f"{provider.prefix}_BASE_URL")
        if not provider.may_be_premium or not key or is_for_another_host or _is_subscription_token(key):
            continue
        if not terminal.interactive():
            print(
                f"Left {provider.key} alone: it may be your main agent's. To use it, run setup on a terminal, "
                f"or put it in {stored.keys_file()}."
            )
            continue
        model = next(iter(provider.routes.values())).model
        question = f"{provider.key} may be your main agent's key. Bill offhand's work on {model} to it too?"
        if terminal.confirm(question):
            return {provider.key: _checked(key, provider.key)} | _address(provider)
    return {}


def ask(provider: Provider | None = None) -> dict[str, str]:
    """Ask for one key without showing it, and return its variables, if one is typed."""
    if not terminal.interactive():
        return {}
    provider = provider or _ask_for_provider()
    if not provider:
        return {}
    try:
        key = getpass.getpass(f"{provider.name} key (not shown): ").strip()
    except EOFError:
        return {}
    if not key:
        return {}
    if _is_subscription_token(key):
        raise DelegateError("That is a subscription's token, which only Claude Code may use. Give an API key.")
    if _is_anthropic_key(key) and provider.prefix != "ANTHROPIC":
        raise DelegateError(f"That is an Anthropic key, so it was not sent to {provider.name}. Run setup again.")
    return {provider.key: _checked(key, "The key")} | _address(provider)


def _address(provider: Provider) -> dict[str, str]:
    names = (provider.base, f"{provider.prefix}_API_VERSION")
    return {name: _variable(name) for name in names if _variable(name)}


def _is_subscription_token(key: str) -> bool:
    return key.startswith("sk-ant-oat")


def _ask_for_provider() -> Provider | None:
    menu = {str(number): provider for number, provider in enumerate(PROVIDERS, 1)}
    print("No provider key or local model server was found. One key is enough.")
    for number, provider in menu.items():
        print(f"  {number:>2}  {provider.name}")
    while True:  # An answer that is no number may be a pasted key, so it is never repeated.
        answer = terminal.ask("Whose key do you have? Its number, or Enter for a trial without one:")
        if answer in menu or not answer:
            return menu.get(answer)


def _variable(name: str) -> str:
    return os.getenv(name, "").strip()


def _is_anthropic_key(key: str) -> bool:
    return key.startswith("sk-ant-")


def _checked(key: str, origin: str) -> str:
    # An HTTP library that refuses a header quotes it, and so would put the key in the proxy's log.
    if not key.isascii() or not key.isprintable() or " " in key:
        raise DelegateError(f"{origin} must be one line of ASCII without spaces. Copy the key again.")
    return key
