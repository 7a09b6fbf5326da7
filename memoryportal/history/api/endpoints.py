"""The REST routes of sessions, and the replies that add to a session or a checkpoint."""

from datetime import timedelta

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from facts.api.inputs import BilledDeletionQuery
from facts.api.replies import DeletedSerializer
from facts.presenting import Reply
from memoryportal.history import access, presenting
from memoryportal.history.actions import deleting, resuming
from memoryportal.history.api import inputs, operations
from memoryportal.history.models import Session
from memoryportal.history.presenting import (
    SessionCheckpointSerializer,
    SessionSerializer,
    WholeSessionSerializer,
)
from memoryportal.history.resume_prompt import FILE_HEADINGS
from policies.access import get_user
from policies.api.base import Endpoint, list_of
from policies.vocabulary import Right

TICK = timedelta(microseconds=1)


class SavedCheckpointSerializer(SessionCheckpointSerializer):
    session = s.CharField()
    outcome = s.ChoiceField(["created", "known"])
    detail = s.CharField()


class ResumedSerializer(SessionSerializer):
    text = s.CharField(help_text="What goes into the prompt. It fits the budget.")
    tokens = s.IntegerField(help_text="An estimate: UTF-8 bytes / 3.")
    truncated = s.BooleanField()
    checkpoint = SessionCheckpointSerializer(allow_null=True)
    files = s.DictField(child=s.ChoiceField(list(FILE_HEADINGS)), help_text="States by path.")
    changed_files = s.ListField(child=s.CharField(), help_text="Those changed or missing.")
    commit = s.CharField(allow_null=True, help_text="The mirror's commit that was compared.")


class SessionCountSerializer(Reply):
    user = s.CharField(source="user__username")
    count = s.IntegerField()
    last_used_at = s.DateTimeField(source="last_used")


class Sessions(Endpoint):
    @extend_schema(parameters=[inputs.SessionsQuery], responses=list_of(SessionSerializer))
    def get(self, request: Request) -> Response:
        """Search your history, latest checkpoint first. An agent finds only what it may use."""
        asked = inputs.SessionsQuery.read(request.query_params.dict())
        found, size = operations.find_sessions(self.actor, asked), asked["per_page"]
        found = _after_cursor(found, asked["before"]) if "before" in asked else found
        page = list(found.prefetch_related("organization__enterprise")[: size + 1])
        here = request.build_absolute_uri()
        following = page[size:] and replace_query_param(here, "before", _cursor(page[size - 1]))
        context = {"names": presenting.repository_names(self.actor.user, page)}
        results = SessionSerializer(page[:size], many=True, context=context).data
        return Response({"results": results, "next": following or None})

    @extend_schema(
        request=inputs.SessionInput,
        responses={200: SessionSerializer, 201: SessionSerializer},
    )
    def post(self, request: Request) -> Response:
        """Open a session, or the one that you already have under this id."""
        session, is_new = operations.open_session(self.actor, request.data)
        return Response(presenting.session_json(self.actor.user, session), 201 if is_new else 200)


class OneSession(Endpoint):
    @extend_schema(responses=WholeSessionSerializer)
    def get(self, request: Request, id: str) -> Response:
        """One of your sessions with all its checkpoints. It restarts no clock."""
        session = access.get_session(access.own_sessions(self.actor), id)
        return Response(presenting.session_detail_json(self.actor.user, session))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        """Erase a session for real. The facts and preferences that it stored stay."""
        session = access.get_session(access.own_sessions(self.actor), id)
        deleting.delete_own_sessions(actor=self.actor, pks=[session.pk])
        return Response(status=204)


class Checkpoints(Endpoint):
    @extend_schema(
        request=inputs.SessionCheckpointInput,
        responses={200: SavedCheckpointSerializer, 201: SavedCheckpointSerializer},
    )
    def post(self, request: Request, id: str) -> Response:
        """Save a checkpoint, with its secrets redacted. The same one twice is one checkpoint."""
        draft = operations.read_draft(self.actor, request.data)
        reply = operations.save_checkpoint(self.actor, id, draft)
        return Response(reply, 201 if reply["outcome"] == "created" else 200)


class ResumeSession(Endpoint):
    @extend_schema(request=inputs.ResumeInput, responses=ResumedSerializer)
    def post(self, request: Request, id: str) -> Response:
        """The latest checkpoint and the plan within a budget, and which files changed since."""
        return Response(operations.resume_session(self.actor, id, request.data))


class DisconnectSession(Endpoint):
    @extend_schema(request=None, responses=SessionSerializer)
    def post(self, request: Request, id: str) -> Response:
        """Mark a session idle. It stays resumable until it expires."""
        session = resuming.disconnect_session(actor=self.actor, id=id)
        return Response(presenting.session_json(self.actor.user, session))


class BilledSessions(Endpoint):
    @extend_schema(responses=list_of(SessionCountSerializer))
    def get(self, request: Request, **names: str) -> Response:
        """How many sessions of each user are billed here. Owners cannot read them."""
        billed = access.governed_sessions(self.actor, self.get_tenant(Right.GOVERN_PREFERENCES))
        counts = map(SessionCountSerializer, presenting.counts_by_user(billed))
        return Response({"results": [one.data for one in counts], "next": None})

    @extend_schema(parameters=[BilledDeletionQuery], responses={200: DeletedSerializer})
    def delete(self, request: Request, **names: str) -> Response:
        """Delete the sessions billed here: one user's, or with `all=true` everyone's."""
        tenant = self.get_tenant(Right.GOVERN_PREFERENCES)
        asked = BilledDeletionQuery.read(request.query_params.dict())
        whose = get_user(asked["user"]) if "user" in asked else None
        count = deleting.delete_billed_sessions(
            actor=self.actor, tenant=tenant, user=whose, everyone="all" in asked
        )
        return Response({"deleted": count})


def _cursor(session: Session) -> str:
    return f"{(session.updated_at - inputs.EPOCH) // TICK}-{session.pk}"


def _after_cursor(sessions: QuerySet[Session], cursor: str) -> QuerySet[Session]:
    ticks, pk = map(int, cursor.split("-"))
    moment = inputs.EPOCH + ticks * TICK
    return sessions.filter(updated_at__lte=moment).exclude(updated_at=moment, pk__gte=pk)
