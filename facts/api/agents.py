"""The routes that agents call: recall, votes and review."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from facts.api import inputs, operations, replies
from policies.api.base import Endpoint


class Recall(Endpoint):
    @extend_schema(request=inputs.RecallInput, responses=replies.RecalledSerializer)
    def post(self, request: Request) -> Response:
        """Recall, checked against the mirror. With an admin token it restarts no clock."""
        return Response(operations.recall_memories(self.actor, request.data))


class Candidates(Endpoint):
    @extend_schema(request=inputs.CandidatesInput, responses=replies.CandidatesSerializer)
    def post(self, request: Request) -> Response:
        """Ranked facts with their evidence, unchecked, for a client that has a working tree."""
        return Response(operations.candidates(self.actor, request.data))


class Uses(Endpoint):
    @extend_schema(request=inputs.UsesInput, responses=replies.CountSerializer)
    def post(self, request: Request) -> Response:
        """A client's report of the memories that it verified and delivered."""
        return Response(operations.note_use(self.actor, request.data))


class MemoryEvidence(Endpoint):
    @extend_schema(responses=replies.MemoryEvidenceSerializer)
    def get(self, request: Request, id: int) -> Response:
        """One memory with its evidence, for a client that is about to confirm it."""
        return Response(operations.evidence_of(self.actor, id))


class Votes(Endpoint):
    @extend_schema(request=inputs.VoteInput, responses=replies.VotedSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Vote on a fact or preference. An upvote of a changed fact captures new evidence."""
        return Response(operations.vote(self.actor, id, request.data))


class Review(Endpoint):
    @extend_schema(request=inputs.ReviewInput, responses=replies.ReviewedSerializer)
    def post(self, request: Request, org: str, repo: str) -> Response:
        """Fetch, then check the change from the merge base to `head` against the facts."""
        return Response(operations.review_change(self.actor, f"{org}/{repo}", request.data))


def stored_response(reply: dict[str, object]) -> Response:
    return Response(reply, 200 if reply["outcome"] == "reinforced" else 201)
