import pytest

from audit import sentences
from audit.models import Event
from audit.sentences import Action, Category


@pytest.fixture(autouse=True)
def wordings(monkeypatch):
    monkeypatch.setattr(sentences, "_registered", {})
    sentences.register(
        {
            "a.drop": Action(
                Category.DELETION,
                "{actor} dropped {count:memory|memories} in {place}",
                "{actor} dropped some",
            ),
            "a.pin": Action(Category.MEMORY, "{actor} pinned {ids:fact}: {ids}"),
            "a.set": Action(Category.POLICY, "{actor} changed {changes}"),
        }
    )


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"data": {"count": 1}, "org": "o", "repo": "o/r"}, "sam dropped 1 memory in o/r."),
        ({"data": {"count": 1200}, "org": "o"}, "sam dropped 1,200 memories in o."),
        ({"data": {"count": 0}, "org": "o"}, "sam dropped 0 memories in o."),
        ({"data": {"count": "many"}, "org": "o"}, "sam dropped some."),
        ({"actor": "", "data": {"actor": "sam"}}, "The portal dropped some."),
        ({"actor": "{org}", "org": "o"}, "{org} dropped some."),
        (
            {"action": "a.pin", "data": {"ids": [*range(7)]}},
            "sam pinned 7 facts: 0, 1, 2, 3, 4 and 2 more.",
        ),
        (
            {"action": "a.set", "data": {"old": {"a_b": []}, "new": {"a_b": ["x"], "c": False}}},
            "sam changed a b from none to x; c from none to off.",
        ),
        ({"action": "a.set"}, "sam performed a.set."),
        ({"action": "new.thing", "user": "al", "org": "o"}, "sam performed new.thing for al in o."),
    ],
)
def test_sentences(fields, text):
    assert sentences.sentence(Event(**{"action": "a.drop", "actor": "sam"} | fields)) == text
