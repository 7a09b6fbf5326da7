import pytest
from django.forms import ValidationError
from hypothesis import assume, given
from hypothesis import strategies as st

from policies.forms.patterns import PatternsField, read_patterns

PATTERNS = ["*.pem", "/vendor/**", "{key,token}*"]


@pytest.mark.parametrize(
    "text",
    [
        "*.pem\n/vendor/**\n{key,token}*",
        "\ufeff*.pem \r\n\r\n  /vendor/**\r\n{key,token}*\r\n*.pem\r\n",
        '---\n# Keys\n- "*.pem"  # all\n- \'/vendor/**\'\n- "{key,token}*"\n',
        "  - *.pem # not YAML, strictly\n  - /vendor/**\n  - {key,token}*",
        '["*.pem", "/vendor/**", "{key,token}*"]',
        '[\n  "*.pem",\n  "/vendor/**", # theirs\n  "{key,token}*"\n]',
    ],
)
def test_every_way_of_writing_the_list_gives_the_same(text):
    assert PatternsField().clean(text) == PATTERNS


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('"*":\n  - "*.pem"', "Paste only the list"),
        ('- "*.pem', "check its quotes"),
        ('["a", ["b"]]', "check its quotes"),
        ('["a", ' + "[" * 2000, "check its quotes"),
        ("!keep.pem", "negation"),
        ("a\n" * 501, "at most 500 patterns"),
        ("a" * 200_000, "at most 150,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_work_is_named(text, complaint):
    with pytest.raises(ValidationError, match=complaint):
        PatternsField().clean(text)


@given(st.lists(st.text("a*/#-:[]\"' é\\", min_size=1), max_size=4))
def test_saving_the_page_unchanged_keeps_every_pattern(patterns):
    assume(all(pattern == pattern.strip() for pattern in patterns))
    assert read_patterns(PatternsField().prepare_value(patterns)) == patterns
