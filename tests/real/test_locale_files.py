"""The checks and seams of a translation, on the locale files of real projects."""

from support.packages import DJANGO, source_package

from offhand.chores.gate import Gate
from offhand.chores.unwrap import unwrap
from offhand.formats import seams


def test_real_locale_files_pass_their_own_check_and_split_cleanly():
    files = [
        *source_package(DJANGO).glob("django/conf/locale/*/*/django.po"),
        *source_package("wtforms==3.2.1").rglob("*.po"),
    ]
    checked = 0
    for path in files:
        text = path.read_text()
        pieces = seams.split("po", text, 4000)
        assert seams.join("po", text, pieces, [piece.of(text) for piece in pieces]) == text, path
        if not path.parent.parent.name.startswith("en"):  # English files are the source again, by nature.
            assert Gate.of("po", text, "translate", partial=True).findings(unwrap(text, "po", text)) == [], path
            checked += 1
    assert checked > 100
