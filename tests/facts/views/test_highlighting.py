from html import unescape

import pytest
from django.utils.html import strip_tags

from facts.templatetags.memories import revealed
from facts.views.highlighting import highlighted

LINES = ["", 'x = """a', "", "<b> & 日本語", '"""', "\tone\rtwo  # note", ""]


@pytest.mark.parametrize("path", ["a.py", "a.md", "a.html", "a.go", "Makefile", "no-lexer"])
def test_every_line_keeps_its_place_and_its_text(path):
    assert [unescape(strip_tags(html)) for html in highlighted(path, LINES)] == LINES


def test_a_long_line_is_cut_after_its_secret_is_redacted():
    (html,) = highlighted("notes.txt", ["x" * 390 + " AKIA" + "Q7RW" * 4 + " y" * 10**6])
    assert "AKIA" not in html
    assert len(html) < 500


@pytest.mark.parametrize("text", ["Plain.", "Пишите коротко.", "👩‍💻 first", "日本語で"])
def test_ordinary_text_is_not_marked(text):
    assert revealed(text) == text


def test_a_look_alike_letter_is_marked_and_named():
    assert "CYRILLIC SMALL LETTER A" in revealed("Use p\u0430ypal.")
