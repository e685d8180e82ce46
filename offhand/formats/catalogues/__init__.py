"""Files of messages: read what a translation needs, and write the answers with no other byte changed."""

from importlib import import_module
from pathlib import PurePath

from offhand.core.errors import DelegateError
from offhand.core.wording import brief
from offhand.formats.catalogues.catalogue import Catalogue, Pair

_CATALOGUES = {
    ".json": "json_syntax.JsonCatalogue",
    ".jsonc": "json_syntax.JsonCatalogue",
    ".arb": "json_syntax.ArbCatalogue",
    ".yaml": "yaml_syntax.YamlCatalogue",
    ".yml": "yaml_syntax.YamlCatalogue",
    ".properties": "flat.PropertiesCatalogue",
    ".strings": "flat.AppleStringsCatalogue",
    ".xml": "android.AndroidCatalogue",
    ".resx": "resx.ResxCatalogue",
    ".resw": "resx.ResxCatalogue",
    ".xlf": "xliff.XliffCatalogue",
    ".xliff": "xliff.XliffCatalogue",
    ".po": "po.PoCatalogue",
    ".pot": "po.PoCatalogue",
    ".xcstrings": "xcstrings.StringCatalog",
    ".md": "page.Page",
    ".markdown": "page.Page",
    ".mdx": "page.Page",
    ".txt": "page.Page",
}


def reader_of(name: str) -> type[Catalogue] | None:
    module, _, class_name = _CATALOGUES.get(PurePath(name).suffix.lower(), "").partition(".")
    return getattr(import_module(f"{__name__}.{module}"), class_name) if module else None


def read(pair: Pair) -> Catalogue:
    reader = reader_of(pair.name)
    if reader is None:
        raise DelegateError(f"{pair.name} is not a file of messages.")
    try:
        return reader(pair)
    except (ValueError, RecursionError) as error:
        raise DelegateError(f"its messages, or its source's, cannot be read: {brief(str(error), 200)}") from None
