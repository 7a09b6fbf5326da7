"""What happens at each event. A handler takes the Turn, and imports what it needs as it runs."""

import time
from collections.abc import Callable, Sequence

from memoryportal.client.hooks.ledger import sweep
from memoryportal.client.hooks.turn import Turn
from memoryportal.client.sessions import triggers

# Two configurations fire the same event within this time.
ECHO_SECONDS = 5


def start_session(turn: Turn) -> None:
    from memoryportal.client.hooks import telling

    ledger = turn.ledger
    is_echo = time.time() - ledger.restarted_at < ECHO_SECONDS
    # Copilot also drops the briefing when it resumes a session.
    is_dropped = (turn.event.agent, turn.event.source) == ("copilot", "resume")
    if (is_dropped or turn.event.source in ("compact", "clear")) and not is_echo:
        lose_context(turn)
        ledger.restarted_at = time.time()
    telling.brief(turn)
    turn.afterwards.append(sweep)


def answer_prompt(turn: Turn) -> None:
    from memoryportal.client.hooks import telling

    turn.ledger.restarted_at = 0
    telling.brief(turn)
    telling.match_prompt(turn)


def follow_tool(turn: Turn) -> None:
    turn.ledger.restarted_at = 0
    paths = turn.event.edited_paths
    if paths or turn.ledger.is_lost:
        from memoryportal.client.hooks import telling

        if turn.ledger.is_lost:
            telling.brief(turn)
        telling.follow_edit(turn, paths)


def lose_context(turn: Turn) -> None:
    """Copilot has no event after a compaction, so its next prompt or tool call briefs again."""
    turn.ledger.forget()
    turn.ledger.restarted_at = 0
    turn.ledger.save()


HANDLERS: dict[str, Sequence[Callable[[Turn], None]]] = {
    "session-start": [start_session],
    "prompt": [triggers.catch_up, answer_prompt],
    "post-tool": [follow_tool],
    "pre-compact": [lose_context, triggers.await_checkpoint],
    "post-compact": [triggers.pass_summary],
}
