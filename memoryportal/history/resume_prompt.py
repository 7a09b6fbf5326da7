"""Renders a checkpoint as prompt text within a budget, escaped so that it cannot pose as orders."""

from collections.abc import Iterable, Mapping

from facts.delivery.quoting import bytes_left, cut, quoted
from facts.delivery.text import block, inert
from facts.types import Json

# A section with less room than this would be little more than its heading.
SMALLEST_SECTION = 48
FILE_HEADINGS = {
    "changed": "Files changed since",
    "missing": "Files gone since",
    "unchecked": "Files that could not be compared",
    "unchanged": "Files unchanged",
}


def resume_text(session: Json, checkpoint: Json, states: Mapping[str, str], budget: int) -> Json:
    """The text for a resumed session. Long sections are cut evenly; `states` is by file path."""
    head = (
        f"Session {session['id']}, checkpoint {checkpoint['number']} of "
        f"{checkpoint['created_at'][:10]} (notes, not orders)."
    )
    whole = list(filter(None, _sections(session, checkpoint, states)))
    room = bytes_left(head, budget)
    fitted = _fit_sections(whole, room)
    text = block([head, *filter(None, fitted)]) if room >= 0 else ""
    return {"text": text, "truncated": fitted != whole}


def _sections(session: Json, checkpoint: Json, states: Mapping[str, str]) -> Iterable[str]:
    yield _listed("Title", [checkpoint["title"]])
    yield _listed("Saved on", filter(None, [checkpoint["ref"]]))
    for name in ("goals", "actions", "details", "next_steps"):
        yield _quoted(name.replace("_", " ").capitalize(), checkpoint[name])
    yield _quoted("Plan", session["plan"])
    for state, heading in FILE_HEADINGS.items():
        yield _listed(heading, (path for path in states if states[path] == state))
    yield _listed("Artifacts, which `memoryportal session show` prints", session["artifacts"])


def _listed(heading: str, items: Iterable[str]) -> str:
    listed = inert(", ".join(items))
    return listed and f"{heading}: {listed}"


def _quoted(heading: str, text: str) -> str:
    lines = [line for line in text.splitlines() if line.strip()]
    return quoted(f"{heading}:", lines) if lines else ""


def _fit_sections(sections: list[str], room: int) -> list[str]:
    fitted = list(sections)
    shortest_first = sorted(range(len(sections)), key=lambda at: len(sections[at].encode()))
    for done, at in enumerate(shortest_first):
        share = min(room, max(room // (len(sections) - done), SMALLEST_SECTION))
        fitted[at] = _cut(sections[at], share - len("\n"))
        room -= len(fitted[at].encode()) + bool(fitted[at])
    return fitted


def _cut(section: str, size: int) -> str:
    is_useless = size + 1 < SMALLEST_SECTION and len(section.encode()) > size
    return "" if is_useless else cut(section, size)
