"""Hide keys and tokens inside text before it is sent, and put them back before it is written."""

import re

from offhand.core.errors import Rejected
from offhand.core.finding import Finding

_PRIVATE_KEY = re.compile(r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----)((?:(?!-----)[\s\S]){0,16000})")
# A long run of base64, or the short one that ends a key, whether its lines are real or written as \n.
_KEY_MATERIAL = re.compile(
    r"(?:(?<=\\n)|(?<![\\\w+/]))(?:[A-Za-z0-9+/]{20,}={0,2}|[A-Za-z0-9+/]+={0,2}(?=(?:\\[nr]|\W){0,40}\Z))"
)
_LABELLED = re.compile(r"""(?i)(secret_?access_?key["']? {0,3}[=:] {0,3}["']?)([\w+/]{40})""")
_TOKEN = re.compile(
    r"""(?<![A-Za-z0-9])(?: sk-(?=[\w-]{0,200}[A-Z\d])[\w-]{20,} | [sr]k_(?:live|test)_\w{16,}
    | (?:AKIA|ASIA)[A-Z0-9]{16} | gh[pousr]_\w{30,} | github_pat_\w{30,} | glpat-[\w-]{20,} | xox[abeprs]-[\w-]{10,}
    | AIza[\w-]{35} | ya29\.[\w-]{20,} | (?:hf|npm|gsk|whsec)_[A-Za-z0-9]{30,} | (?:pypi|xai)-[\w-]{50,}
    | SG\.[\w-]{20,40}\.[\w-]{20,} | eyJ[\w-]{10,2000}\.eyJ[\w-]{10,}\.[\w-]{10,} )
    | (?<=://)[\w.%-]{0,64}:(?![$%{<])[^\s/@:'"]{6,128}(?=@)""",
    re.X | re.A,
)
_MASK = re.compile(r"OFFHAND_MASK_\d+_")
_MASK_LIKE = re.compile(r"OFFHAND_MASK\w*", re.I)


class Masks:
    """One call's secrets. A mask keeps to its line, so line numbers stay true."""

    def __init__(self) -> None:
        self._masks: dict[str, str] = {}
        self._literal: set[str] = set()  # Text that only looks like a mask, and was in a file already.

    def hide(self, text: str) -> str:
        def mask(found: re.Match[str], group: int = 0) -> str:
            return self._masks.setdefault(found[group], f"OFFHAND_MASK_{len(self._masks) + 1}_")

        self._literal.update(_MASK_LIKE.findall(text))
        text = _MASK.sub(mask, text)
        text = _PRIVATE_KEY.sub(lambda key: key[1] + _KEY_MATERIAL.sub(mask, key[2]), text)
        return _TOKEN.sub(mask, _LABELLED.sub(lambda found: found[1] + mask(found, 2), text))

    def reveal(self, text: str, origin: str, required: str = "") -> str:
        """Put back the secrets of `origin`, the masked text of the file being written. No other's may go there.

        Those that `required` holds too must all have survived.
        """
        own = set(_MASK.findall(origin))
        secrets = {mask: secret for secret, mask in self._masks.items()}
        used = set(_MASK.findall(text))
        if foreign := sorted(used & secrets.keys() - own):
            raise Rejected([Finding(f"{foreign[0]} is another file's secret: write a placeholder such as TOKEN")])
        lost = sorted(own.intersection(_MASK.findall(required)) - used)
        revealed = _MASK.sub(lambda mask: secrets.get(mask[0], mask[0]), text)
        mangled = sorted(set(_MASK_LIKE.findall(revealed)) - self._literal)
        if lost or mangled:
            first = (lost + mangled)[0]
            raise Rejected([Finding(f"{first} stands for a secret: copy each such mask exactly, in its place")])
        return revealed
