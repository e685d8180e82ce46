"""Files of messages: read what a translation needs, and write the answers with no other byte changed."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import PurePath
from pkgutil import resolve_name

from offhand.core.errors import DelegateError
from offhand.core.wording import brief
from offhand.translate.catalogues.catalogue import Catalogue, Pair, Text

_CATALOGUES = {
    ".json": "json_syntax:JsonCatalogue",
    ".jsonc": "json_syntax:JsonCatalogue",
    ".arb": "json_syntax:ArbCatalogue",
    ".yaml": "yaml_syntax:YamlCatalogue",
    ".yml": "yaml_syntax:YamlCatalogue",
    ".properties": "flat:PropertiesCatalogue",
    ".strings": "flat:AppleStringsCatalogue",
    ".xml": "android:AndroidCatalogue",
    ".resx": "resx:ResxCatalogue",
    ".resw": "resx:ResxCatalogue",
    ".xlf": "xliff:XliffCatalogue",
    ".xliff": "xliff:XliffCatalogue",
    ".po": "po:PoCatalogue",
    ".pot": "po:PoCatalogue",
    ".xcstrings": "xcstrings:StringCatalog",
    ".md": "page:Page",
    ".markdown": "page:Page",
    ".mdx": "page:Page",
    ".txt": "page:Page",
}


def reader_of(name: str) -> type[Catalogue] | None:
    home = _CATALOGUES.get(PurePath(name).suffix.lower())
    return resolve_name(f"{__name__}.{home}") if home else None


def read(pair: Pair) -> Catalogue:
    reader = reader_of(pair.name)
    if reader is None:
        raise DelegateError(f"{pair.name} is not a file of messages.")
    try:
        return reader(pair)
    except (ValueError, RecursionError) as error:
        fault = "it cannot be matched with its source" if pair.target else "its source cannot be read"
        raise DelegateError(f"{fault}: {brief(str(error), 250)}") from None


def write(catalogue: Catalogue, answers: Mapping[str, Text], refused: Iterable[str] = ()) -> str:
    """Return the target with these translations, proved by reading it back, and update the pair's origins."""
    pair = catalogue.pair
    text = catalogue.written(answers)
    catalogue.note_origins(answers, refused)
    written = catalogue if text == pair.target else read(replace(pair, target=text))
    if not catalogue.reads_back(written, answers):
        raise DelegateError('its layout is one that the translations cannot safely be put into. Use kind="edit".')
    pair.origins.add_all(written.origins())
    return text
