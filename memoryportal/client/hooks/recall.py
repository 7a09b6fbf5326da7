"""One request for facts in a hook: checking them in time, and telling each once."""

import time
from collections.abc import Sequence
from functools import partial

from facts.citations import State
from facts.citations.locating import DELIVERED
from facts.delivery import text
from facts.delivery.checking import DOUBTFUL
from facts.delivery.packing import Candidate, check
from facts.delivery.path_filter import EVERY_FILE
from facts.types import Json
from memoryportal.client.hooks.call import HookCall, SessionCheckout
from memoryportal.client.hooks.checks import TimedChecks
from memoryportal.client.hooks.notes import Notes
from memoryportal.client.recall import RemoteRecall

# In estimated tokens, for what one prompt or file brings.
PROMPT_BUDGET = 900
PROMPT_PREFERENCES = 3
QUESTIONS_AT_ONCE = 2
QUESTIONS_PER_TASK = 4

QUESTIONS_HEADING = (
    "Questions: do these facts still hold? Their cited code has changed, so do not apply them "
    "yet. Upvote those that hold, in one vote_memory call with ids. Correct one that does not: "
    "store_memory with replaces: ID. Skip any that you cannot judge."
)
CODE_GONE = (
    "  Its cited code is gone. If it holds, store it with same_as: {id} and today's citations. If "
    "not, downvote it."
)

Checked = list[tuple[Json, str]]


class HookRecall:
    """One request for candidates, checked in the hook's time and told without repeats."""

    def __init__(self, call: HookCall, place: SessionCheckout, question: Json) -> None:
        self._call, self._due = call, call.due
        self.remote = RemoteRecall(place.workspace, question | {"overview": True})
        self.checks = TimedChecks(place.workspace, self.remote)
        self.candidates: list[Candidate] = []
        # Whether some candidates could not be checked in time.
        self.is_late = False
        reply = self.remote.reply
        files = reply.get("overview", {}).get("files", EVERY_FILE)
        place.saved.update(files=files, files_at=time.time())
        call.session_state.retry_at = 0
        call.outcome |= {"repo": reply["repo"] or call.outcome.get("repo")}
        # A file in some other checkout, such as a library's, is no reason to warn.
        if place.root and not reply["repo"] and (place is call.here or not call.here.root):
            call.problems["unknown_remote"] = "The portal does not know this repository."

    def ready(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        self.candidates = self.checks.ready(candidates, self._due)
        self.is_late = len(self.candidates) < len(candidates)
        self._count("late", len(candidates) - len(self.candidates))
        return self.candidates

    def checked(self) -> Checked:
        """The first page of candidates that are verified or doubtful here, best first."""
        ready = self.ready(next(self.remote.batches()).candidates)
        checked = check(ready, self.remote.checker)
        return [one for one in checked if one[1] in (*DELIVERED, *DOUBTFUL)]

    def tell(self, heading: str, chosen: Checked, preferences: Sequence[Json] = ()) -> None:
        """Add the verified facts and the preferences that are new, and ask about doubtful ones."""
        call, state = self._call, self._call.session_state
        verified = [memory for memory, result in chosen if result == State.verified]
        sections = {
            heading: verified,
            text.ATTESTED_HEADING: [one for one, result in chosen if result == State.attested],
            text.PREFERENCES_HEADING: preferences[:PROMPT_PREFERENCES],
        }
        with call.lock:
            notes, told = Notes(min(PROMPT_BUDGET, call.room)), []
            for title, memories in sections.items():
                new = (one for one in memories if one["id"] not in state.delivered)
                told += notes.add(title, {one["id"]: text.line(one) for one in new})
            self.mark_delivered(told)
            call.tell(notes.text)
            questions = Notes(call.room)
            self.ask(questions, chosen)
            call.tell(questions.text)

    def ask(self, notes: Notes, checked: Checked) -> list[int]:
        """Put the best doubtful facts to an agent that may settle them. Returns their ids."""
        state, outcome = self._call.session_state, self._call.outcome
        room = min(QUESTIONS_AT_ONCE - outcome.get("asked", 0), QUESTIONS_PER_TASK - state.asked)
        doubtful = [one for one, result in checked if result in DOUBTFUL]
        new = [one for one in doubtful if one["id"] not in state.flagged][: max(room, 0)]
        questions = {one["id"]: _question(one) for one in new if self.remote.reply["can_write"]}
        asked = notes.add(QUESTIONS_HEADING, questions)
        state.mark_flagged(asked)
        state.asked += len(asked)
        self._count("asked", len(asked))
        return asked

    def mark_delivered(self, ids: list[int]) -> None:
        self._call.session_state.mark_delivered(ids)
        self._count("told", len(ids))
        self._call.afterwards.append(partial(self.remote.note_use, ids))

    def _count(self, name: str, count: int) -> None:
        self._call.outcome[name] = self._call.outcome.get(name, 0) + count


def _question(memory: Json) -> str:
    is_gone = memory["evidence"] == State.missing
    return "\n".join(text.recheck_lines(memory) + [CODE_GONE.format(id=memory["id"])] * is_gone)
