"""The REST endpoints of the context breakdown."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from facts.api.inputs import text
from memoryportal.context import replies
from memoryportal.context.advice import advise
from memoryportal.context.measuring import measure_context
from memoryportal.protocol.window.breakdown import DEFAULT_WINDOW, MAX_WINDOW, MIN_WINDOW
from policies.access import get_repository
from policies.api.base import Endpoint
from policies.api.parsing import Input
from policies.vocabulary import Right, Surface

PATH_LENGTH = 1_000


class BreakdownQuery(Input):
    path = text(PATH_LENGTH, help_text="The file or folder that the agent works on.")
    surface = s.ChoiceField(
        Surface.values, allow_blank=True, default="", help_text="The token's own, or else cli."
    )
    window = s.IntegerField(min_value=MIN_WINDOW, max_value=MAX_WINDOW, default=DEFAULT_WINDOW)
    transport = s.ChoiceField(
        ["http", "stdio"], default="http", help_text="Tools take fewer arguments over stdio."
    )


class Breakdown(Endpoint):
    @extend_schema(parameters=[BreakdownQuery], responses=replies.BreakdownSerializer)
    def get(self, request: Request, org: str, repo: str) -> Response:
        """What fills an agent's window, in estimated tokens. It restarts no clock."""
        repository = get_repository(self.actor, f"{org}/{repo}", Right.READ_FACTS)
        asked = BreakdownQuery.read(request.query_params)
        return Response(measure_context(self.actor, repository, **asked))


class InstructionAdvice(Endpoint):
    @extend_schema(responses=replies.ADVICE_LIST)
    def get(self, request: Request, org: str, repo: str) -> Response:
        """What the repository's admin could do about its instruction files."""
        repository = get_repository(self.actor, f"{org}/{repo}", Right.CURATE_FACTS)
        results = replies.AdviceSerializer(advise(self.actor, repository), many=True).data
        return Response({"results": results, "next": None})
