"""Importing a file. Each line is a store of its own, so one bad line loses no other."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from facts import access, limits
from facts.actions import store
from facts.drafts import Draft
from facts.exchange import reading
from facts.exchange.admission import Skip, admit
from facts.exchange.reading import BadLine, Entry, Line
from facts.exchange.results import Outcome, Result
from facts.exchange.survey import Peer, Survey
from facts.exchange.vouching import Witness
from facts.mirrors.reading import PATIENTLY, code_at
from facts.models import EvidenceSet, Hold, Status
from facts.models.memory import MemoryQuerySet
from facts.sightings import Sighting
from policies import resolve
from policies.actors import Actor
from policies.errors import Conflict, Forbidden, Invalid, Refusal, TooLarge
from policies.models import Repository, User
from policies.standing import Standing
from policies.vocabulary import Kind, Review

LINES_AT_ONCE = 200


@dataclass(frozen=True)
class Options:
    dry_run: bool = False
    # Another repository or user whose lines are taken too.
    origin: str = ""
    ref: str = ""


def open_import(
    *, actor: Actor, repository: Repository | None, data: bytes, options: Options
) -> "Importer":
    """Facts into a repository, or without one the actor's preferences. `run` does the work."""
    require_importer(actor, repository)
    if len(data) > limits.IMPORT_BYTES:
        raise TooLarge(reading.TOO_LARGE, field="file")
    try:
        lines = reading.split(data)
    except reading.UnreadableFile as error:
        raise Invalid(str(error), code="invalid_file", field="file") from None
    if repository and options.ref:
        code_at(repository, options.ref, patience=PATIENTLY)
    return Importer(actor, repository, lines, options)


def require_importer(actor: Actor, repository: Repository | None) -> None:
    if repository:
        store.require_fact_writer(actor, repository)
    else:
        Standing.of(actor).require(Kind.PREFERENCES, write=True)


@dataclass
class _Admitted:
    number: int
    entry: Entry
    draft: Draft
    sighting: Sighting | None = None


@dataclass
class Importer:
    actor: Actor
    repository: Repository | None
    lines: Sequence[Line]
    options: Options
    # By text key: the line that first had it, and those that were active together at the export.
    _seen: dict[str, int] = field(default_factory=dict)
    _companions: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._survey = Survey(self.repository or self.actor.user)
        self._witness = Witness(self.options.ref)

    def run(self) -> Iterator[Result]:
        """One result for each line, in order. A line is committed before its result is given."""
        for line in self.lines:
            with suppress(BadLine):
                entry = reading.parse(line)
                if entry.status == Status.ACTIVE:
                    self._companions.add(_key_of(entry))
        for start in range(0, len(self.lines), LINES_AT_ONCE):
            yield from self._run_batch(self.lines[start : start + LINES_AT_ONCE])

    def _run_batch(self, lines: Sequence[Line]) -> Iterator[Result]:
        try:
            peers = self._catch_up()
            read = [self._read(line) for line in lines]
            entries = [one.entry for one in read if isinstance(one, _Admitted)]
            found = iter(self._witness.look(self.repository, entries) if self.repository else ())
        except Refusal as refusal:
            yield from (_refused(line.number, refusal) for line in lines)
            return
        for one in read:
            if isinstance(one, Result):
                yield one
                continue
            try:
                if self.repository:
                    one.sighting = self._witness.sighting(self.repository, one.entry, next(found))
                yield self._file(one, peers)
            except Refusal as refusal:
                yield _refused(one.number, refusal)

    def _catch_up(self) -> MemoryQuerySet:
        """Roles and policy may change during a long import. Returns what a line may meet."""
        user = User.objects.filter(pk=self.actor.user.pk, is_active=True).first()
        if user is None:
            raise Forbidden("The account was deactivated during the import.")
        self.actor = replace(self.actor, user=user)
        if self.repository is None:
            require_importer(self.actor, None)
            return access.billed_preferences(Standing.of(self.actor))
        known = Repository.objects.select_related("organization__enterprise")
        if (repository := known.filter(pk=self.repository.pk).first()) is None:
            raise Conflict("The repository was deleted during the import.")
        self.repository = repository
        require_importer(self.actor, repository)
        return access.live_facts(repository).exclude(pk__in=access.excluded_ids(repository))

    def _read(self, line: Line) -> _Admitted | Result:
        try:
            entry = reading.parse(line)
            draft = admit(entry, self.repository or self.actor.user, self.options.origin)
            return _Admitted(line.number, entry, draft)
        except BadLine as error:
            return error.result(line.number)
        except Refusal as refusal:
            return _refused(line.number, refusal)

    def _file(self, line: _Admitted, peers: MemoryQuerySet) -> Result:
        if line.sighting:
            line.draft = replace(line.draft, places=tuple(line.sighting.places))
        if first := self._seen.get(line.draft.key):
            raise Skip(f"It repeats line {first}.", code="duplicate")
        twin = self._survey.twin(peers, line.draft)
        result = self._meet(line, twin) if twin else self._add(line, peers)
        self._seen[line.draft.key] = line.number
        return result

    def _meet(self, line: _Admitted, twin: Peer) -> Result:
        """A file is no new witness: it casts no vote, restarts no clock and restores nothing."""
        if twin.status == Status.REPLACED:
            detail = "It was here before, and has been replaced."
            return Result(line.number, Outcome.skipped, "replaced", detail, twin.id)
        if not line.sighting or EvidenceSet.objects.filter(memory=twin.id).exists():
            return Result(line.number, Outcome.skipped, "duplicate", "It is here already.", twin.id)
        holds = [hold for hold in twin.holds if hold != Hold.IMPORTED]
        if not self.options.dry_run:
            holds = self._store(line, store.UNSETTLED).memory.holds
        if holds:
            return _held(line.number, holds, twin.id)
        detail = "It was here without evidence, and now has it."
        return Result(line.number, Outcome.reinforced, None, detail, twin.id)

    def _add(self, line: _Admitted, peers: MemoryQuerySet) -> Result:
        rivals, settlement = self._survey.rivals(peers, line.draft), store.UNSETTLED
        if line.entry.status == Status.ACTIVE:
            rivals = [rival for rival in rivals if rival.key not in self._companions]
            settlement = store.Settlement(distinct=not rivals)
        replaces = rivals[0] if rivals and not self.repository else None
        if self.options.dry_run:
            holds, id = self._foresee(line, bool(rivals)), None
            self._survey.plan(line.number, line.draft, holds, replaces)
        else:
            settlement = store.Settlement(replaces=replaces.id) if replaces else settlement
            memory = self._store(line, settlement).memory
            holds, id = memory.holds, memory.pk
        if holds:
            return _held(line.number, holds, id)
        detail = f"It replaces {replaces}, which you can restore." if replaces else ""
        return Result(line.number, Outcome.created, None, detail, id)

    def _store(self, line: _Admitted, settlement: store.Settlement) -> store.Stored:
        actor, draft = self.actor, line.draft
        if self.repository:
            holds = _arriving_holds(line)
            return store.file_fact(actor, self.repository, draft, line.sighting, settlement, holds)
        return store.store_preference(
            actor=actor, draft=draft, inferred=line.entry.inferred, settlement=settlement
        )

    def _foresee(self, line: _Admitted, has_rivals: bool) -> list[str]:
        """The holds that `_store` would give a new memory."""
        capacity = limits.FACTS_PER_REPOSITORY if self.repository else limits.PREFERENCES_PER_USER
        if self._survey.size() >= capacity:
            detail = f"It would pass the limit of {capacity:,}. Delete some first."
            raise Conflict(detail, code="limit_reached")
        if self.repository is None:
            return [Hold.RISKY.value] if line.draft.risks else []
        review = resolve.review(self.repository.chain)
        applies = {
            Hold.SIMILAR: has_rivals,
            Hold.RISKY: bool(line.draft.risks) and review != Review.OFF,
            Hold.POLICY: review == Review.ALL,
        }
        return [hold.value for hold in Hold if applies.get(hold) or hold in _arriving_holds(line)]


def _key_of(entry: Entry) -> str:
    return Draft("", entry.fact.encode(errors="replace").decode()).key


def _arriving_holds(line: _Admitted) -> list[str]:
    """What waited for review at the export waits here too, for the same reasons."""
    was_pending = line.entry.status == Status.PENDING
    kept = [hold for hold in Hold.values if was_pending and hold in line.entry.holds]
    is_unvouched = line.sighting is None or (was_pending and not kept)
    return [*kept, Hold.IMPORTED] if is_unvouched else kept


def _held(number: int, holds: Sequence[str], id: int | None) -> Result:
    reasons = " ".join(f"{Hold(hold).label}." for hold in holds)
    return Result(number, Outcome.pending, holds[0], f"It waits for review. {reasons}", id)


def _refused(number: int, refusal: Refusal) -> Result:
    outcome = Outcome.skipped if isinstance(refusal, Skip) else Outcome.failed
    # A rejection's note may quote the fact, and results are kept for a while.
    detail = refusal.detail.partition(" Their reason:")[0]
    return Result(number, outcome, refusal.code, detail)
