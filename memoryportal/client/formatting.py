"""Formats a memory for the terminal."""

from collections.abc import Iterator

from facts.delivery.text import dispute, inert, place
from facts.types import Json
from memoryportal.client.terminal import one_line
from memoryportal.client.workspace import surrounding_session

WITHHELD_HEADINGS = {
    "changed": "Not applied, as their cited code changed. If one still holds, `vote ID up`; if "
    "not, `remember` the correction with `--replaces ID`.",
    "missing": "Not applied, as their cited code is gone. If one still holds, `remember` it with "
    "today's `--cite` and `--same-as ID`; if not, `vote ID down`.",
}


def memory_lines(memory: Json) -> Iterator[str]:
    """Where an agent runs the command in its shell, the reader is a model."""
    is_for_model = any(surrounding_session())
    for line in _lines(memory):
        yield line.removesuffix(line.lstrip()) + inert(line) if is_for_model else line


def _lines(memory: Json) -> Iterator[str]:
    labels = [] if memory["status"] == "active" else [memory["status"]]
    if memory.get("inferred"):
        labels.append("inferred")
    suffix = f" ({', '.join(labels)})" if labels else ""
    suffix += dispute(memory)
    yield "  " + one_line(f"[{memory['id']}] {memory['subject']}: {memory['fact']}{suffix}")
    for citation in memory["citations"]:
        yield f"      {one_line(citation['text'] if citation['path'] is None else place(citation))}"
        yield from (f"        {line}" for line in citation.get("diff", "").splitlines())
    if memory.get("applies_to"):
        yield f"      only for {', '.join(memory['applies_to'])}"
