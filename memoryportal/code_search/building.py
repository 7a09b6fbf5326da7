"""Updates an index to match the default branch, file by file, so that it can stop and resume."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from django.db import transaction
from django.db.models import F

from facts.citations import GitTree
from facts.citations.git import Blob
from facts.decoding import decode
from facts.mirrors.reading import RepositoryCode
from facts.search import semantics
from memoryportal.code_search import cache
from memoryportal.code_search.chunking import chunks, may_be_text
from memoryportal.code_search.models import CodeIndex, IndexedFile, Passage
from memoryportal.code_search.status import basis_of
from memoryportal.code_search.vectors import recipe, stored_vector
from policies.erasure import scrub_after_commit
from policies.globs import InvalidPattern, Matcher, clean_patterns, matcher

MAX_FILES = 20_000
MAX_BYTES = 30_000_000
REMOVED_AT_ONCE = 500

_MARKED = re.compile(r"^([^\s#]\S*)[ \t](?:.*[ \t])?linguist-generated(?:=true)?(?!\S)", re.M)


def build(index: CodeIndex, code: RepositoryCode, seconds: float) -> int:
    """Index changed files for up to `seconds`, and return how many. The next call continues."""
    basis = basis_of(code)
    with code.tree() as tree:
        wanted = _wanted(tree) if tree else {}
        refusal = _size_refusal(wanted)
        wanted = {} if refusal else wanted
        made_by = recipe(with_model=semantics.embedder() is not None)
        missing = _prune(index, wanted, made_by)
        deadline, count = time.monotonic() + seconds, 0
        for path, data in tree.read_many(missing) if tree else ():
            if count and time.monotonic() > deadline:
                return count
            _store(IndexedFile(index=index, path=path, blob=wanted[path].id, recipe=made_by), data)
            count += 1
    CodeIndex.objects.filter(pk=index.pk).update(basis=basis, refusal=refusal)
    return count


def drop_switched_off() -> None:
    for index in CodeIndex.objects.filter(repository__index=False):
        with transaction.atomic():
            # Locked first, or a file that a worker stores meanwhile would outlive its index.
            if row := CodeIndex.objects.select_for_update().filter(pk=index.pk).first():
                row.delete()
            scrub_after_commit()
        cache.evict(index.key)


def _wanted(tree: GitTree) -> dict[str, Blob]:
    is_generated = _marked_as_generated(tree)
    return {
        path: blob
        for path in tree.paths()
        if (blob := tree.blob(path)) and may_be_text(path, blob.size) and not is_generated(path)
    }


def _marked_as_generated(tree: GitTree) -> Matcher:
    attributes = decode(tree.read(".gitattributes") or b"") or ""
    # To git, a slash inside a pattern anchors it.
    patterns = [f"/{one}" if "/" in one[:-1] else one for one in _MARKED.findall(attributes)]
    try:
        return matcher(clean_patterns(patterns))
    except InvalidPattern:
        return matcher(())


def _size_refusal(wanted: Mapping[str, Blob]) -> str:
    size = sum(blob.size for blob in wanted.values())
    if len(wanted) <= MAX_FILES and size <= MAX_BYTES:
        return ""
    return (
        f"The default branch has {size / 1e6:,.1f} MB of text in {len(wanted):,} files, and an "
        f"index holds at most {MAX_BYTES / 1e6:,g} MB and {MAX_FILES:,} files. Exclude folders "
        "that need no search, such as fixtures and vendored code, in the repository's policy."
    )


def _prune(index: CodeIndex, wanted: Mapping[str, Blob], made_by: str) -> list[str]:
    """Delete indexed files that are no longer wanted. Return the paths still to be indexed."""
    gone, done = [], set()
    for id, path, blob, its_recipe in index.files.values_list("pk", "path", "blob", "recipe"):
        if path not in wanted:
            gone.append(id)
        elif (blob, its_recipe) == (wanted[path].id, made_by):
            done.add(path)
    with _changing(index, files_wanted=len(wanted)):
        for at in range(0, len(gone), REMOVED_AT_ONCE):
            IndexedFile.objects.filter(pk__in=gone[at : at + REMOVED_AT_ONCE]).delete()
        if gone:
            scrub_after_commit()
    return [path for path in wanted if path not in done]


def _store(file: IndexedFile, data: bytes) -> None:
    """Replace a file's passages, reusing the vectors of those whose text is unchanged."""
    earlier = file.index.files.filter(path=file.path)
    alike = Passage.objects.filter(file__in=earlier.filter(recipe=file.recipe))
    known = dict(alike.values_list("text", "vector"))
    passages = [
        Passage(
            file=file,
            **chunk._asdict(),
            vector=known.get(chunk.text) or stored_vector(file.path, chunk.text),
        )
        for chunk in chunks(file.path, data)
    ]
    with _changing(file.index):
        earlier.delete()
        file.save()
        Passage.objects.bulk_create(passages)


@contextmanager
def _changing(index: CodeIndex, **values: int) -> Iterator[None]:
    """A transaction that raises the index's version, or DoesNotExist if it was deleted."""
    with transaction.atomic():
        row = CodeIndex.objects.filter(pk=index.pk)
        if not row.update(version=F("version") + 1, basis="", **values):
            raise CodeIndex.DoesNotExist
        yield
