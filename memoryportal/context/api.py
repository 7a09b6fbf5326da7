"""The REST endpoints of the context breakdown."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from facts.api.inputs import text
from facts.api.replies import NoticeSerializer
from facts.presenting import Reply
from memoryportal.context.advice import advise
from memoryportal.context.measuring import measure_context
from memoryportal.protocol.window.breakdown import DEFAULT_WINDOW, MAX_WINDOW, MIN_WINDOW
from policies.access import get_repository
from policies.api.base import Endpoint, list_of
from policies.api.parsing import Input
from policies.vocabulary import Right, Surface

PATH_LENGTH = 1_000


class InstructionFileSerializer(Reply):
    path = s.CharField()
    tokens = s.IntegerField()
    applies_to = s.ListField(child=s.CharField())
    excluded_surfaces = s.ListField(child=s.CharField())


class WindowTokensSerializer(Reply):
    instructions = s.IntegerField(allow_null=True, help_text="Null if no code could be read.")
    facts = s.IntegerField()
    preferences = s.IntegerField()
    tools = s.IntegerField()


class ToolCostSerializer(Reply):
    name = s.CharField()
    tokens = s.IntegerField()


class DeclaredServerSerializer(Reply):
    path = s.CharField(help_text="The file that declares it.")
    name = s.CharField()
    transport = s.CharField(help_text="http or stdio.")
    target = s.CharField(allow_blank=True, help_text="The host, or the program's name.")


class FileProblemSerializer(Reply):
    path = s.CharField()
    detail = s.CharField()


class BreakdownSerializer(Reply):
    # The breakdown is made without Django, so this only describes it.
    path = s.CharField(allow_blank=True)
    surface = s.CharField()
    commit = s.CharField(allow_null=True)
    window = s.IntegerField()
    compacts_at = s.IntegerField(help_text="80% of the window.")
    used = s.IntegerField(help_text="The sum of `tokens`.")
    free = s.IntegerField(help_text="An upper bound: what is `unknown` takes from it.")
    tokens = WindowTokensSerializer()
    instructions = InstructionFileSerializer(many=True)
    other_instructions = InstructionFileSerializer(many=True, help_text="Not loaded here.")
    tools = ToolCostSerializer(many=True)
    mcp_servers = DeclaredServerSerializer(many=True)
    problems = FileProblemSerializer(many=True)
    unknown = s.ListField(child=s.CharField())
    notices = NoticeSerializer(many=True)


class AdviceSerializer(Reply):
    code = s.CharField()
    detail = s.CharField()
    path = s.CharField(allow_null=True)
    fact = s.IntegerField(source="fact.pk", allow_null=True)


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
    @extend_schema(parameters=[BreakdownQuery], responses=BreakdownSerializer)
    def get(self, request: Request, org: str, repo: str) -> Response:
        """What fills an agent's window, in estimated tokens. It restarts no clock."""
        repository = get_repository(self.actor, f"{org}/{repo}", Right.READ_FACTS)
        asked = BreakdownQuery.read(request.query_params)
        return Response(measure_context(self.actor, repository, **asked))


class InstructionAdvice(Endpoint):
    @extend_schema(responses=list_of(AdviceSerializer))
    def get(self, request: Request, org: str, repo: str) -> Response:
        """What the repository's admin could do about its instruction files."""
        repository = get_repository(self.actor, f"{org}/{repo}", Right.CURATE_FACTS)
        results = AdviceSerializer(advise(self.actor, repository), many=True).data
        return Response({"results": results, "next": None})
