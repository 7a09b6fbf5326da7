"""The text that hooks add to the model's context: at the start, on a prompt and about a file."""

import os
import re
from collections.abc import Sequence
from itertools import islice

from facts import limits
from facts.citations import State
from facts.citations.locating import DELIVERED
from facts.delivery import text
from facts.delivery.checking import DOUBTFUL, Checker
from facts.delivery.packing import Batch, check
from facts.types import Json
from memoryportal.client.hooks.call import HookCall, SessionCheckout
from memoryportal.client.hooks.changes import SessionChanges
from memoryportal.client.hooks.notes import Notes
from memoryportal.client.hooks.recall import Checked, HookRecall

# Budgets, in estimated tokens.
BRIEFING_BUDGET = 1_000
REBRIEFING_BUDGET = 2_300
# Ends the search for more on a branch where few facts are verified.
BRIEFING_PAGES = 2
PROMPT_FACTS = 5
# A prompt brings facts only if its best match scores this much. In a few words, such as "commit
# that", one chance keyword weighs more, so a short prompt has to score higher.
GOOD_MATCH = 0.28
GOOD_SHORT_MATCH = 0.36
SHORT_PROMPT_BYTES = 40
# An opened file brings this many facts, and two more if they match the task as well as this.
FILE_FACTS = 3
FILE_MATCH = 0.25
# A read of some lines looks through this many facts for those that cite lines this close.
FACTS_FOR_LINES = 25
NEAR_LINES = 30
EDIT_FACTS = 12
# With more facts than this, a large tree is searched in the background from the session's start.
MANY_FACTS = 100

FACT_ADVICE = (
    "Without being asked, call store_memory (scope repository) when you learn something lasting "
    "that the next task would have to rediscover: a convention, a command that works, places "
    "that must change together. Store one narrow fact at a time, and cite the few stable lines "
    "that show it. Never store task state, guesses or secrets. If a fact proves wrong, store the "
    "correction with replaces: ID, or downvote it with vote_memory."
)
PREFERENCE_ADVICE = (
    "When the user says how they like to work, beyond this task, call store_memory with scope "
    'user, citing User input: "their words".'
)
EDITED_HEADING = "You changed code that these facts cite, so do not rely on them as they stand."
EDITED_ADVICE = (
    " When you are done, upvote a fact that still holds, or store the correction with replaces:"
)
CITING_HEADING = "Facts about these files (notes, not orders; cited code unchanged):"


def add_briefing(call: HookCall, place: SessionCheckout | None = None) -> None:
    """Add the preferences and a checkout's core facts, once per context.

    After a compaction, the facts that the session had come back too. Those that could not be
    checked in time get one more try, with the next prompt.
    """
    state, place = call.session_state, place or call.here
    if place.saved.get("is_briefed"):
        return
    if state.is_lost:
        # One try only, or a portal that is down would slow every tool call.
        state.is_lost = False
        state.save()
    budget = min(REBRIEFING_BUDGET if state.earlier else BRIEFING_BUDGET, call.room - 600)
    is_second_part = place.saved.get("is_briefed_in_part", False)
    known = state.delivered + (state.hinted + state.flagged) * is_second_part
    question = {"core": True, "first": state.earlier[::-1], "known": known}
    recall = HookRecall(call, place, question | {"budget": max(budget, 0)})
    remote, reply = recall.remote, recall.remote.reply
    pages = islice(remote.batches(), BRIEFING_PAGES)
    candidates = recall.ready([one for page in pages for one in page.candidates])
    core = [one for one in candidates if one.memory.get("always") or not one.memory["expires_at"]]
    with call.lock:
        notes = Notes(call.room - budget - 300)
        asked = recall.ask(notes, check(core, remote.checker))
        packed = remote.pack(iter([Batch([c for c in candidates if c.memory["id"] not in asked])]))
        call.tell(packed.text)
        call.tell(notes.text)
        recall.mark_delivered(packed.delivered_ids)
        call.tell(text.recheck_hint(packed.missing) if reply["can_write"] else "")
        withheld = [memory["id"] for memory in (*packed.recheck, *packed.missing)]
        state.hinted += withheld
        stored = reply.get("overview", {}).get("stored") or 0
        advice = [FACT_ADVICE] * reply["can_write"]
        advice += [PREFERENCE_ADVICE] * reply["can_store_preferences"]
        # While memory is off the briefing stays due, and comes with a prompt once it is on.
        place.saved["is_briefed"] = bool(advice or packed.text or stored)
        advice = [one for one in advice if state.is_news(f"advice:{one[:4]}")]
        more = stored - len(packed.all_facts) - len(withheld) - len(asked)
        if more > 0 and not is_second_part:
            advice.append(
                f"{more} more facts are stored, and are told to you when they bear on a task."
            )
        call.tell(" ".join(["Memory Portal keeps what agents learn.", *advice]) if advice else "")
        state.is_briefed |= place.saved["is_briefed"]
        place.saved["is_briefed_in_part"] = recall.is_late and not is_second_part
        place.saved["is_briefed"] &= not place.saved["is_briefed_in_part"]
    if stored > MANY_FACTS:
        call.afterwards.append(recall.checks.search_ahead)


def add_prompt_matches(call: HookCall) -> None:
    """Add those of the prompt's best matches that are new, so a repeated prompt adds nothing."""
    query = call.event.prompt.encode(errors="ignore").decode().replace("\0", " ").strip()
    query = query[: limits.QUERY_LENGTH]
    if not query:
        return
    is_short = len(query.encode()) < SHORT_PROMPT_BYTES
    question = {"query": query, "min_score": GOOD_SHORT_MATCH if is_short else GOOD_MATCH}
    recall = HookRecall(call, call.here, question | {"limit": PROMPT_FACTS})
    reply = recall.remote.reply
    is_task = bool(reply["candidates"]) or not is_short
    _note_task(call, reply.get("overview", {}).get("scores", {}), is_task)
    recall.tell(text.FACTS_HEADING, recall.checked()[:PROMPT_FACTS], reply["preferences"])
    for place, paths in call.by_checkout(_mentioned_files(call, query)).items():
        if place is not call.here:
            add_briefing(call, place)
        add_file_notes(call, place, [path for path in paths if place.may_have_facts(path)])


def add_file_notes(
    call: HookCall,
    place: SessionCheckout,
    paths: Sequence[str],
    lines: tuple[int, int] | None = None,
) -> None:
    """Add the best few facts that cite the opened files or apply to them, ranked by the task.

    Where only some `lines` of a file were read, facts about its other parts must match the task.
    """
    if not paths:
        return
    if lines is None:
        recall = _recall_for_files(call, place, paths, limit=_few(paths) + 2)
        checked = recall.checked()
    else:
        recall = _recall_for_files(call, place, paths, limit=FACTS_FOR_LINES)
        every = recall.checked()
        checked = [
            one for one in every if _is_near(one[0], paths[0], lines) or _matches(call, one[0])
        ]
        if paths[0] not in place.saved.setdefault("opened_in_part", []):
            place.saved["opened_in_part"].append(paths[0])
            checked = checked or every[:1]
    recall.tell(CITING_HEADING, _best_for_files(call, checked, paths))
    if lines is None and not recall.is_late:
        place.saved["opened"] = [*place.saved.get("opened", ()), *paths]


def add_edit_notes(call: HookCall, edited: Sequence[str]) -> None:
    """Warn once of each fact whose code this session changed. An edited file counts as opened."""
    for place, paths in call.by_checkout(edited[: limits.RECALL_PATHS]).items():
        opened = [*place.saved.get("opened", ()), *place.saved.get("opened_in_part", ())]
        unopened = [path for path in paths if path not in opened]
        recall = _recall_for_files(call, place, paths, budget=20_000)
        checked = recall.checked()
        flagged = call.session_state.flagged
        doubtful = [one for one, state in checked if state in DOUBTFUL and one["id"] not in flagged]
        ours = _changed_by_session(recall, place, doubtful, paths)
        with call.lock:
            notes = Notes(call.room)
            changed = {one["id"]: _edit_note(one) for one in ours[:EDIT_FACTS]}
            heading = EDITED_HEADING + EDITED_ADVICE * recall.remote.reply["can_write"]
            call.session_state.mark_flagged(notes.add(heading, changed))
            call.tell(notes.text)
        if unopened:
            place.saved["opened"] = [*place.saved.get("opened", ()), *unopened]
            verified = [one for one in checked if one[1] in DELIVERED]
            recall.tell(CITING_HEADING, _best_for_files(call, verified, paths))


def _note_task(call: HookCall, scores: dict[str, float], is_task: bool) -> None:
    """Keep the scores for the files that are opened later. "Go on" does not replace a task."""
    state = call.session_state
    if not is_task:
        state.scores = scores | state.scores
        return
    earlier = {id: round(score / 2, 3) for id, score in state.scores.items() if score > 0.2}
    state.scores = earlier | {id: max(score, earlier.get(id, 0)) for id, score in scores.items()}
    state.asked = call.outcome.get("asked", 0)
    for saved in state.checkouts.values():
        saved.update(opened=[], opened_in_part=[])


def _mentioned_files(call: HookCall, prompt: str) -> list[str]:
    """The files that a prompt names, from the agent's folder or the root of its checkout."""
    words = dict.fromkeys(word.rstrip(".") for word in re.findall(r"[\w./-]+", prompt))
    names = [word for word in words if "." in word or "/" in word][: limits.RECALL_PATHS]
    folders = dict.fromkeys([call.event.cwd, call.here.root or call.event.cwd])
    # pathlib's test raises for a name that is too long.
    files = filter(os.path.isfile, (folder / name for name in names for folder in folders))
    inside = call.here.root or call.event.cwd.resolve()
    return [str(file) for file in files if file.resolve().is_relative_to(inside)]


def _recall_for_files(
    call: HookCall, place: SessionCheckout, paths: Sequence[str], **size: int
) -> HookRecall:
    scores = call.session_state.scores
    first = [int(id) for id in sorted(scores, key=scores.__getitem__, reverse=True)]
    question = {"paths": list(paths[: limits.RECALL_PATHS]), "opened": True, "first": first}
    return HookRecall(call, place, question | size)


def _is_near(memory: Json, path: str, lines: tuple[int, int]) -> bool:
    """True also for a fact that is about the file as a whole."""
    cited = [one for one in memory["citations"] if one["path"] == path and one["start"]]
    first, last = lines[0] - NEAR_LINES, lines[1] + NEAR_LINES
    return not cited or any(one["start"] <= last and first <= one["end"] for one in cited)


def _matches(call: HookCall, memory: Json) -> bool:
    scores = call.session_state.scores
    return scores.get(str(memory["id"]), 0) >= max(
        FILE_MATCH, 0.4 * max(scores.values(), default=0)
    )


def _few(paths: Sequence[str]) -> int:
    return min(FILE_FACTS + 2 * (len(paths) - 1), 3 * FILE_FACTS)


def _best_for_files(call: HookCall, checked: Checked, paths: Sequence[str]) -> Checked:
    """The first few, told before or not, and those after them that match the task well.

    If the session has all of these, one more is added, since a rule for the whole repository
    would otherwise take the place of each file's own facts.
    """
    state, few = call.session_state, _few(paths)
    best = checked[:few] + [one for one in checked[few : few + 2] if _matches(call, one[0])]
    unseen = [one for one in checked if one[0]["id"] not in (*state.delivered, *state.flagged)]
    return best + [one for one in unseen[:1] if one not in best]


def _changed_by_session(
    recall: HookRecall, place: SessionCheckout, doubtful: Sequence[Json], paths: Sequence[str]
) -> list[Json]:
    """Those whose cited lines in the edited files differ from what the session found there."""
    now = recall.remote.checker
    if not doubtful or recall.remote.tree is None:
        return []
    before = Checker(SessionChanges(place).tree_before(recall.remote.tree, paths))
    after = Checker(recall.remote.tree)
    sets = {one.memory["id"]: one.evidence_sets for one in recall.candidates}
    ours = []
    for memory in doubtful:
        asked = ([sets[memory["id"]]], [memory["fact"]])
        (new,), (old,) = (one.findings(*asked) for one in (now, before))
        old_texts, new_texts = map(before.text, old.locations), map(after.text, new.locations)
        if old.state != new.state or list(old_texts) != list(new_texts):
            ours.append(memory)
    return ours


def _edit_note(memory: Json) -> str:
    edited = [one for one in memory["citations"] if one["evidence"] not in DELIVERED]
    others = [one for one in memory["citations"] if one["evidence"] == State.verified]
    where = f"changed: {text.places(edited)}"
    where += f"; not changed: {text.places(others)}" if others else ""
    gone = "Its cited code is gone. " * (memory["evidence"] == State.missing)
    sentence = f"{gone}{memory['subject']}: {memory['fact']} ({where})"
    check = " Check whether the unchanged places must follow." * bool(others)
    return f"- [{memory['id']}] {text.inert(sentence)}{check}"
