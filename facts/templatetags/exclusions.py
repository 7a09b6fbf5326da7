"""`{% load exclusions %}`: which files of the mirrors each exclusion pattern matches."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django import template

from facts.mirrors import syncing
from facts.mirrors.reading import RepositoryCode
from facts.models import Mirror
from facts.reporting.repositories import within
from policies import access
from policies.actors import Actor
from policies.errors import Unavailable
from policies.globs import matcher
from policies.models import Level

SEARCHED_REPOSITORIES = 10
SHOWN_PATTERNS = 50
EXAMPLES = 3

register = template.Library()


@dataclass(frozen=True)
class PatternMatches:
    pattern: str
    count: int
    examples: list[str]


@register.inclusion_tag("facts/parts/pattern_matches.html", takes_context=True)
def pattern_matches(
    context: template.Context, level: Level, patterns: Sequence[str]
) -> dict[str, Any]:
    """Looks only at repositories that the viewer may read, and at mirrors that need no fetch."""
    if not patterns:
        return {}
    readable = access.repositories(Actor.of(context["request"]))
    mirrors = Mirror.objects.filter(repository__in=readable.filter(within(level)))
    mirrors = mirrors.exclude(head="").select_related("repository__organization__enterprise")
    # The newest are last, and are the ones that someone is checking.
    shown = patterns[-SHOWN_PATTERNS:]
    matches_any, searched, paths = matcher(shown), 0, []
    for mirror in filter(syncing.is_current, mirrors.order_by("pk")[:SEARCHED_REPOSITORIES]):
        prefix = "" if level == mirror.repository else f"{mirror.repository.name}: "
        code = RepositoryCode(mirror.repository, mirror, mirror.head)
        with suppress(Unavailable), code.tree() as tree:
            paths += [
                (prefix, path) for path in (tree.names() if tree else ()) if matches_any(path)
            ]
            searched += 1
    rows = []
    for pattern in shown:
        is_match = matcher([pattern])
        found = [prefix + path for prefix, path in paths if is_match(path)]
        rows.append(PatternMatches(pattern, len(found), found[:EXAMPLES]))
    return {"rows": rows, "searched": searched, "left_out": len(patterns) - len(shown)}
