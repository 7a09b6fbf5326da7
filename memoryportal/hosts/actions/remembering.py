"""`/remember SENTENCE` on a line of a pull request stores a fact, as its author."""

import re
from datetime import timedelta
from pathlib import PurePosixPath
from typing import Any

from django.utils import timezone

from audit.chain import audited
from facts import limits
from facts.actions.saving import Stored
from facts.actions.store import store_fact
from facts.drafts import Draft
from facts.mirrors.reading import LONG_WAIT, code_at
from facts.models import Mirror
from memoryportal.hosts.adapters.base import Adapter, LineComment, Pull
from memoryportal.hosts.adapters.http import HostError
from memoryportal.hosts.comments import as_text
from memoryportal.hosts.connections import as_repo
from memoryportal.hosts.models import Command, PullRequest
from policies.access import rights
from policies.actors import Actor
from policies.effective_policy import EffectivePolicy
from policies.errors import Invalid, Refusal, Unavailable
from policies.events import log_event
from policies.links import absolute
from policies.models import Repository
from policies.vocabulary import Kind, Right, Surface

COMMAND = re.compile(r"\s*/remember(?:[:\s](?P<sentence>.*))?", re.IGNORECASE | re.DOTALL)
OUTCOMES = {
    "created": "Stored as [fact {id}]({url}).",
    "reinforced": "This is [fact {id}]({url}) already. It has your vote now.",
    "pending": "Stored as [fact {id}]({url}), which waits for review in the portal.",
}


def run_commands(adapter: Adapter, saved: PullRequest, pull: Pull) -> None:
    """Act once on each command, and answer it."""
    started, repo = timezone.now(), as_repo(saved.source)
    # Commands from an earlier connection must not bring back facts that were deleted since.
    since = saved.source.host.created_at - timedelta(minutes=1)
    done = {command.comment_id: command for command in saved.commands.all()}
    for comment in adapter.line_comments(repo, pull):
        match = COMMAND.fullmatch(comment.body)
        if not match or comment.created_at < since:
            continue
        command = done.get(comment.id) or _run(saved, comment, match["sentence"] or "")
        if command.unsent_reply:
            try:
                adapter.reply(repo, pull.number, comment, command.unsent_reply)
            except HostError as error:
                # A thread that is locked or gone will never take it.
                if error.answer not in (403, 404, 422):
                    raise
            saved.commands.filter(pk=command.pk).update(unsent_reply="")
    PullRequest.objects.filter(pk=saved.pk).update(comments_read_at=started)


def _run(saved: PullRequest, comment: LineComment, sentence: str) -> Command:
    """An ignored command is recorded too, so that a later role or opt-in does not revive it."""
    repository = saved.source.repository
    assert repository
    about: dict[str, Any] = {"number": saved.number, "comment": comment.id}
    actor, reply = _writer(saved, repository, comment), ""
    try:
        if actor:
            stored = _store(actor, repository, saved.number, comment, sentence)
            about["id"] = id = stored.memory.pk
            url = absolute(repository.page_url("fact", id, query={"ref": comment.commit}))
            reply = OUTCOMES[stored.outcome].format(id=id, url=url)
    except Unavailable:
        raise
    except Refusal as refusal:
        # They may have opted out, or lost their role, since the first look.
        if actor := _writer(saved, repository, comment):
            reply, about["refused"] = f"Nothing was stored. {_reason(refusal)}", refusal.code
    with audited():
        if actor:
            log_event(actor, "host.remember", at=repository, **about)
        return saved.commands.create(comment_id=comment.id, unsent_reply=reply)


def _writer(saved: PullRequest, repository: Repository, comment: LineComment) -> Actor | None:
    """The comment's author, if they are linked and may store facts from a code review."""
    links = repository.organization.host_links.exclude(external_id="")
    link = links.filter(external_id=comment.author_id).first()
    if link is None:
        return None
    actor = Actor(link.user, agent=saved.source.host.kind, session=f"pull-{saved.pk}")
    policy = EffectivePolicy.of(actor, repository, surface=Surface.CODE_REVIEW)
    may_write = Right.WRITE_FACTS in rights(actor, repository)
    return actor if may_write and policy.verdict(Kind.FACTS, write=True).allowed else None


def _store(
    actor: Actor, repository: Repository, number: int, comment: LineComment, sentence: str
) -> Stored:
    if not sentence.strip():
        raise Invalid("Write the fact after the command, in one sentence.")
    if comment.end is None:
        raise Invalid("Comment on a line that the change keeps or adds, so that it can be cited.")
    place = {"path": comment.path, "start": comment.start or comment.end, "end": comment.end}
    subject = PurePosixPath(comment.path).name[: limits.SUBJECT_LENGTH]
    draft = Draft.of(subject, sentence, f"Said in the review of pull request {number}.", [place])
    _require_code(repository, comment.commit)
    return store_fact(actor=actor, repository=repository, draft=draft, ref=comment.commit)


def _require_code(repository: Repository, commit: str) -> None:
    """A failed fetch is no fault of the comment, so it is tried again later."""
    try:
        if code_at(repository, commit, patience=LONG_WAIT).commit:
            return
    except Invalid:
        if Mirror.objects.filter(repository=repository, error="").exists():
            raise
    raise Unavailable("A /remember comment waits, since the mirror could not be fetched.")


def _reason(refusal: Refusal) -> str:
    # The note of a rejection is for the portal's readers, and the pull request may be public.
    if refusal.code == "fact_rejected":
        return "An admin has rejected this fact."
    if refusal.code == "content_excluded":
        return "This line cannot be cited. Comment in another file."
    detail = refusal.detail.removeprefix(f"{refusal.extra.get('field')}: ")
    return re.sub("^[a-z]", lambda first: first[0].upper(), as_text(detail))
