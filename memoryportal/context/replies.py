"""The shapes of replies. The breakdown is made without Django, so here it is only described."""

from rest_framework import serializers as s

from facts.api.replies import NoticeSerializer
from facts.presenting import Reply
from policies.api.base import list_of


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


ADVICE_LIST = list_of(AdviceSerializer)
