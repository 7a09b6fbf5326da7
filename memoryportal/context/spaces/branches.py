"""The code behind a space's sources, as of the last fetch and under today's exclusions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from facts.mirrors.git import BareMirror
from facts.mirrors.reading import Code, code_at
from facts.mirrors.syncing import local_copy
from memoryportal.context.models.spaces import Source
from memoryportal.context.spaces.access import is_excluded
from policies.errors import Unavailable
from policies.models import Repository


class State(StrEnum):
    OK = "ok"
    GONE = "gone"
    EXCLUDED = "excluded"
    UNAVAILABLE = "unavailable"


@dataclass(frozen=True)
class Health:
    state: State = State.OK
    detail: str = ""


@dataclass
class Branch:
    """The sources on one branch of one repository."""

    repository: Repository
    ref: str
    sources: list[Source]

    @cached_property
    def default(self) -> Code:
        return code_at(self.repository)

    @cached_property
    def code(self) -> Code:
        # Not `code_at(ref)`, which would fetch again at every question once the branch is gone.
        code = self.default
        if not (self.ref and code.mirror and code.commit):
            return code
        return replace(code, commit=BareMirror(local_copy(code.mirror).path).resolve(self.ref))

    @cached_property
    def sizes(self) -> dict[str, int]:
        """Of the readable files that the sources take in."""
        wanted = [source.path for source in self.sources]
        with self.code.tree() as tree:
            if tree is None:
                return {}
            paths = within(tree.paths(), wanted)
            return {path: blob.size for path in paths if (blob := tree.blob(path))}

    def health(self, source: Source) -> Health:
        if is_excluded(source):
            return Health(State.EXCLUDED, "It is under content exclusion, so it is not read.")
        try:
            if not self.default.commit:
                return Health(State.UNAVAILABLE, self.default.obstacle)
            if not self.code.commit:
                return Health(State.GONE, "Its branch is gone. Add it again from another branch.")
            if source.path and not within(self.sizes, [source.path]):
                return Health(State.GONE, "It is no longer on its branch. Add its new place.")
        except Unavailable as refusal:
            return Health(State.UNAVAILABLE, refusal.detail)
        return Health()


def branches_of(sources: Iterable[Source]) -> list[Branch]:
    found: dict[tuple[Repository, str], Branch] = {}
    for source in sources:
        if source.repository:
            key = (source.repository, source.ref)
            found.setdefault(key, Branch(*key, [])).sources.append(source)
    return list(found.values())


def survey(sources: Sequence[Source], branches: Iterable[Branch] = ()) -> dict[Source, Health]:
    """Pass the sources' `branches` to keep what is learned about them."""
    deleted = Health(State.GONE, "Its repository was deleted. Remove the source.")
    found = {source: deleted if source.is_code else Health() for source in sources}
    for branch in branches or branches_of(sources):
        found |= {source: branch.health(source) for source in branch.sources}
    return found


def within(paths: Iterable[str], places: Iterable[str]) -> list[str]:
    """The paths that are one of the places or lie under one. A blank place takes in all."""
    folders = tuple(place and f"{place}/" for place in places)
    return [path for path in paths if f"{path}/".startswith(folders)]
