"""Keep links to a heading working once the heading is translated."""

import re
import unicodedata
from collections import Counter
from typing import NamedTuple
from urllib.parse import unquote

from offhand.formats.markdown import blocks
from offhand.translate.catalogues.catalogue import Pair

_LINK_WITHIN = re.compile(r"""(\]\(#|\]: +#|href=["']#)([^)\s"']+)""")
_STATED_ID = re.compile(r"""\{:? ?#([^}\s]+)|\b(?:id|name)=["']([^"']+)""")


class _Heading(NamedTuple):
    slug: str
    end: int  # Of its title.


def mended(page: str, pair: Pair, dialect: str) -> str:
    """Return the page with its own links following their headings, and an anchor where another page links to one."""
    headings = _headings(page, dialect)
    valid = {heading.slug for heading in headings} | {one or other for one, other in _STATED_ID.findall(page)}
    moved: dict[str, _Heading] = {}
    for earlier in (pair.source, pair.target):
        before = _headings(earlier, dialect)
        if len(before) == len(headings):
            moved |= {old.slug: new for old, new in zip(before, headings, strict=True) if old.slug not in valid}
    anchored = sorted(pair.linked & moved.keys(), key=lambda slug: moved[slug].end, reverse=True)
    for slug in anchored:
        end = moved[slug].end
        page = f'{page[:end]}<a id="{slug}"></a>{page[end:]}'

    def followed(link: re.Match[str]) -> str:
        heading = moved.get(unquote(link[2]))
        return link[1] + heading.slug if heading else link[0]

    pieces = []
    at = 0
    for block in blocks(page, dialect) if moved else []:
        if block.shape == "code":
            pieces += [_LINK_WITHIN.sub(followed, page[at : block.start]), page[block.start : block.end]]
            at = block.end
    return "".join(pieces) + _LINK_WITHIN.sub(followed, page[at:])


def _headings(page: str, dialect: str) -> list[_Heading]:
    """Return the page's headings, with the slugs that GitHub and most site generators give them."""
    found = []
    seen: Counter[str] = Counter()
    for block in blocks(page, dialect):
        if block.is_heading:
            title = block.spans[0] if block.spans else block
            shown = re.sub(r"\]\([^)]*\)|<[^>]*>", "", page[title.start : title.end]).strip("# ").lower()
            slug = "".join(filter(_stays_in_a_slug, shown)).replace(" ", "-")
            numbered = f"{slug}-{seen[slug]}" if seen[slug] else slug
            found.append(_Heading(numbered, title.end))
            seen[slug] += 1
    return found


def _stays_in_a_slug(character: str) -> bool:
    return character in " -_" or unicodedata.category(character)[0] in "LNM"
