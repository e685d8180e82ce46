"""Take out of a check's output the values that a grant has exposed to it."""

from collections.abc import Iterable

from offhand.secrets.mask import STAND_IN, replaced
from offhand.secrets.mask_known import telling_values
from offhand.secrets.mask_search import secrets_in
from offhand.secrets.mask_values import is_random

_SHORTENED_LENGTHS = range(5, 120)  # What a runner may leave of a value, as in 'Zq8vLm...Ve2Wi'.


class Exposed:
    def __init__(self, texts: Iterable[str], project_text: str) -> None:
        """Take every value in `texts` for a secret, except a plain word that the project's files have too."""
        values: set[str] = set()
        for text in texts:
            # The first name gives each whole value, and the second a password within one.
            for start, end in [*secrets_in(text, ".env"), *secrets_in(text, "settings.conf")]:
                unquoted = text[start:end].replace("'", '"').split('"')
                values.update(map(str.strip, unquoted))
        for key in list(filter(is_random, values)):
            for length in _SHORTENED_LENGTHS:
                values |= {key[:length], key[-length:]}
        self._known = telling_values(values, project_text)

    def hide(self, output: str) -> str:
        return replaced(output, self._known.spans(output), lambda _: STAND_IN)
