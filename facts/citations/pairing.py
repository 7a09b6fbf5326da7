"""Decide which match of the cited text is the citation, and which are its twins (other copies)."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from facts.citations.evidence import MAX_CROWD_PATHS, Evidence, Twin
from facts.citations.matching import Place
from facts.citations.source import short_hash

_SAME_FILE = 0.3
_SIMILAR_PATH = 0.1
# The penalty for another file suffix: an example in the docs is not the moved source code.
_OTHER_KIND = 0.5
# The bonus when the file has as many copies as before, and this one has the same position.
_SAME_ORDER = 0.1
# Only breaks ties.
_SAME_LINE = 0.001
# The context likeness that a match needs when it is in another file, or a copy has been deleted.
_ENOUGH = 1 / 3
# The more the context has changed, the more the citation must outscore a deleted twin.
_MARGIN = 1 / 4
# Text with more than MAX_TWINS copies is boilerplate, so a match needs more of its context.
_ENOUGH_IF_COMMON = 1 / 2
# With at most this many twins, all still in place, one further match needs minimal context.
_RARE = 3
_MINIMAL = 0.1


def best_match(evidence: Evidence, found: Sequence[Place]) -> Place | None:
    """Pair the stored places with those found, best first, and return the citation's match."""
    if len(found) == 1 and not evidence.twins:
        return found[0]
    return _Pairing(evidence, found).match() if found else None


class _Pairing:
    def __init__(self, evidence: Evidence, found: Sequence[Place]) -> None:
        self.evidence, self.found = evidence, found
        self.cited_path = short_hash(evidence.path.encode())
        # The citation comes last, so that a twin wins a tie.
        self.olds = [*evidence.twins, Twin.at(evidence.path, evidence.start or 0, evidence.context)]
        self.own = len(evidence.twins)
        self.news = [Twin.at(at.path, at.start, at.context) for at in found]
        self.old_ranks, self.new_ranks = _ranks(self.olds), _ranks(self.news)
        known = {*evidence.crowd_paths, *(old.path for old in self.olds)}
        fresh = {
            new.path: at for new, at in zip(self.news, found, strict=True) if new.path not in known
        }
        self.fresh = set(fresh)
        has_left_file = all(new.path != self.cited_path for new in self.news)
        self.renamed = {path for path, at in fresh.items() if at.in_like_file and has_left_file}
        self.near = {path: _path_similarity(at.path, evidence.path) for path, at in fresh.items()}

    def match(self) -> Place | None:
        scores = {
            (old, new): self._score(old, new)
            for old in range(len(self.olds))
            for new in range(len(self.news))
        }
        partners: dict[int, int] = {}
        for old, new in sorted(scores, key=scores.__getitem__, reverse=True):
            is_free = old not in partners and new not in partners.values()
            if is_free and (old != self.own or self._is_convincing(new)):
                partners[old] = new
        index = partners[self.own] if self.own in partners else self._left_over(partners)
        if index is None:
            return None
        lost = [old for old in range(self.own) if old not in partners]
        is_contested = any(self._may_be_twin(old, index) for old in lost)
        if is_contested or self._is_other_block(index) or self._is_merged(index):
            return None
        return self.found[index]

    def _may_be_twin(self, old_index: int, new_index: int) -> bool:
        """Whether the match may be what became of a twin that was found nowhere else."""
        twin, new, cited = self.olds[old_index], self.news[new_index], self.evidence.context
        margin = _MARGIN * (1 - cited.likeness(new.context))
        if self._score(old_index, new_index) > self._score(self.own, new_index) - margin:
            return True
        is_under_cited_names = new.context.scopes == cited.scopes
        is_under_its_names = new.context.scopes == twin.context.scopes
        if is_under_its_names and twin.context.scopes and not is_under_cited_names:
            return True
        if not self._is_cited_file(new.path):
            return twin.context.likeness(new.context) >= _ENOUGH
        if twin.path != self.cited_path or (is_under_cited_names and not is_under_its_names):
            return False
        # When code is deleted, the next copy moves up into its surroundings on one side.
        sides = zip(cited.sides(), twin.context.sides(), strict=True)
        fits = any(its.likeness(new.context) > own.likeness(new.context) for own, its in sides)
        return fits or self.found[new_index].under_other_name

    def _is_other_block(self, index: int) -> bool:
        """Whether text with twins is in another function or class, and not just a renamed one."""
        place, cited = self.found[index], self.evidence.context
        if not self.evidence.twins or not place.under_other_name:
            return False
        # A renamed block keeps its lines, and leaves no block of the old name behind.
        found = place.context
        has_neighbour = cited.before[:1] == found.before[:1] or cited.after[:1] == found.after[:1]
        has_lines = has_neighbour and cited._replace(scopes=()).likeness(found) >= _ENOUGH
        return place.beside_cited_block or not has_lines

    def _is_merged(self, index: int) -> bool:
        """Whether the text left its file and lost a copy, so that nothing shows whose this is."""
        new = self.news[index]
        if self._is_cited_file(new.path):
            return False
        # A lost copy in another kind of file, such as the docs, counts only in `_may_be_twin`.
        before, now = (sum(one.kind == new.kind for one in side) for side in (self.olds, self.news))
        return now < before

    def _is_cited_file(self, path: int) -> bool:
        return path == self.cited_path or path in self.renamed

    def _left_over(self, partners: dict[int, int]) -> int | None:
        """The one place that remains when every twin of a rare text is still in its file."""
        free = set(range(len(self.news))) - set(partners.values())
        stayed = sum(self.olds[old].path == self.news[new].path for old, new in partners.items())
        if len(free) != 1 or not stayed == self.own <= _RARE:
            return None
        index = free.pop()
        new, own = self.news[index], self.olds[self.own]
        is_like = new.kind == own.kind and own.context.likeness(new.context) >= _MINIMAL
        return index if is_like and new.path in self.fresh else None

    def _score(self, old_index: int, new_index: int) -> float:
        old, new = self.olds[old_index], self.news[new_index]
        score = old.context.likeness(new.context)
        if old.path == new.path or (old.path == self.cited_path and new.path in self.renamed):
            score += _SAME_FILE + _SAME_LINE * (old.line == new.line)
            score += _SAME_ORDER * (self.old_ranks[old_index] == self.new_ranks[new_index])
        elif old.kind != new.kind:
            score -= _OTHER_KIND
        return score + _SIMILAR_PATH * (old.path == self.cited_path) * self.near.get(new.path, 0)

    def _is_convincing(self, index: int) -> bool:
        """Whether the match has enough of the citation's context. Text without twins needs none."""
        evidence, new = self.evidence, self.news[index]
        if not evidence.twins:
            return True
        likeness = evidence.context.likeness(new.context)
        in_cited_file = self._is_cited_file(new.path)
        if self._may_be_unrecorded_twin(self.cited_path if in_cited_file else new.path, likeness):
            return False
        if in_cited_file:
            none_lost = self.new_ranks[index][1] >= self.old_ranks[self.own][1]
            has_context = evidence.crowd is None or likeness >= 2 * _MINIMAL
            return (none_lost and has_context) or likeness >= _ENOUGH
        # A twin that fits as well may have been copied here.
        others = (
            old for old in range(self.own) if self.olds[old].path not in (self.cited_path, new.path)
        )
        rivals = (self._score(old, index) for old in others)
        enough = _ENOUGH if evidence.crowd is None else _ENOUGH_IF_COMMON
        return likeness >= enough and self._score(self.own, index) > max(rivals, default=-1)

    def _may_be_unrecorded_twin(self, path: int, likeness: float) -> bool:
        crowd, paths = self.evidence.crowd, self.evidence.crowd_paths
        if crowd is None or round(100 * likeness) > crowd:
            return False
        if path == self.cited_path:
            return path in paths and likeness < 1
        return path in paths or len(paths) == MAX_CROWD_PATHS


def _path_similarity(path: str, other: str) -> int:
    """One point each for the same folder and the same name, which a moved file usually keeps."""
    one, two = PurePosixPath(path.lower()), PurePosixPath(other.lower())
    return (one.parent == two.parent) + (one.stem == two.stem)


def _ranks(twins: list[Twin]) -> dict[int, tuple[int, int]]:
    """Each place's position among those in its file, and how many those are."""
    totals = Counter(twin.path for twin in twins)
    seen: Counter[int] = Counter()
    ranks = {}
    for index, twin in sorted(enumerate(twins), key=lambda item: item[1].line):
        seen[twin.path] += 1
        ranks[index] = (seen[twin.path], totals[twin.path])
    return ranks
