"""Get a provider's key from the environment or the person, and never take the premium agent's."""

import getpass
import os

from offhand.core.errors import DelegateError
from offhand.setup import terminal
from offhand.setup.providers import PROVIDERS, Provider

_PREMIUM_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY")


def in_environment() -> dict[str, str]:
    """Each provider's key, and its address where the user has another than LiteLLM's default."""
    premium = {_variable(name) for name in _PREMIUM_KEYS} - {""}
    found = {}
    for provider in PROVIDERS:
        key = _variable(provider.key) or _variable(provider.other_key)
        if key in premium or _is_anthropic_key(key):
            print(f"Left {provider.key} alone: it holds your main agent's key.")
        elif key:
            found[provider.key] = _checked(key, provider.key)
        address = _variable(provider.base)
        if address:
            found[provider.base] = address
    return found


def ask() -> dict[str, str]:
    """One key, typed unseen, or nothing."""
    if not terminal.interactive():
        return {}
    provider = _ask_for_provider()
    if not provider:
        return {}
    try:
        key = getpass.getpass(f"{provider.name} key (not shown): ").strip()
    except EOFError:
        return {}
    if not key:
        return {}
    if _is_anthropic_key(key):
        raise DelegateError(f"That is an Anthropic key, so it was not sent to {provider.name}. Run setup again.")
    return {provider.key: _checked(key, "The key")}


def _ask_for_provider() -> Provider | None:
    menu = {str(number): provider for number, provider in enumerate(PROVIDERS, 1)}
    print("No provider key or local model server was found. One key is enough.")
    for number, provider in menu.items():
        print(f"  {number}  {provider.name}")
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
