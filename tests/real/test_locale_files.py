"""Catalogues and the checks on a message, on the locale files of real projects."""

import pytest
from support.packages import DJANGO, source_package

from offhand.translate import catalogues, languages, messages
from offhand.translate.catalogues.catalogue import Pair


@pytest.fixture(params=["ar", "de", "fr", "ja", "ru"])
def catalogue(request):
    locales = source_package(DJANGO) / "django/contrib/admin/locale"
    source, target = ((locales / code / "LC_MESSAGES/django.po").read_text() for code in ("en", request.param))
    return catalogues.read(Pair("django.po", source, target, languages.parse(request.param), languages.parse("en")))


def test_peoples_own_translations_are_accepted(catalogue):
    translated = [message for message in catalogue.messages.values() if isinstance(message.current, str)]
    accepted, _ = messages.judge(catalogue, translated, {message.id: message.current for message in translated})
    assert len(accepted) >= 0.99 * len(translated) > 150


def test_one_answer_changes_one_line(catalogue):
    written = catalogues.write(catalogue, {"Save": "X"})
    assert set(written.splitlines()) - set(catalogue.pair.target.splitlines()) == {'msgstr "X"'}
