"""How far a repository's index has come."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum

from facts import semantics
from facts.mirrors.reading import Code
from facts.models import Mirror
from memoryportal.context.index.recipes import recipe
from memoryportal.context.models import CodeIndex
from policies.models import Repository


class State(StrEnum):
    OFF = "off"
    WAITING = "waiting"
    BUILDING = "building"
    READY = "ready"
    REFUSED = "refused"


@dataclass(frozen=True)
class Status:
    state: State
    detail: str
    files_done: int = 0
    files_total: int = 0


def last_fetched(repository: Repository) -> Code:
    """The default branch as the database knows it. It asks no git, so its files may not be here."""
    mirror = Mirror.objects.filter(repository=repository).first()
    return Code(repository, mirror, mirror.head or None if mirror else None)


def basis_of(code: Code) -> str:
    """An index that was built on another basis has work to do."""
    made_by = recipe(with_model=semantics.model_folder() is not None)
    return hashlib.sha256(ascii((code.commit, code.excluded_paths, made_by)).encode()).hexdigest()


def status_of(repository: Repository) -> Status:
    if not repository.index:
        detail = f"{repository} has no index. An admin can switch it on in the repository's policy."
        return Status(State.OFF, detail)
    code = last_fetched(repository)
    if not code.commit:
        return Status(State.WAITING, code.obstacle)
    index = CodeIndex.objects.filter(repository=repository).first()
    if index is None:
        return Status(State.BUILDING, "The index is about to be built.")
    is_current = index.basis == basis_of(code)
    if is_current and index.refusal:
        return Status(State.REFUSED, index.refusal)
    done, total = min(index.files.count(), index.files_wanted), index.files_wanted
    if is_current:
        return Status(State.READY, "The index is up to date.", done, total)
    detail = "The index is being built, so new and changed files may be missing from results."
    return Status(State.BUILDING, detail, done, total)
