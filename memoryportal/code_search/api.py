"""The REST endpoints of code search, and the server side of its MCP tool."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from facts import limits
from facts.api.inputs import text
from facts.presenting import Reply
from facts.search import semantics
from facts.types import Json
from memoryportal.code_search import searching
from memoryportal.code_search.status import status_of
from memoryportal.protocol.search_tools import TOOL_LIMIT
from policies.access import get_repository
from policies.actors import Actor
from policies.api.base import Endpoint
from policies.api.parsing import Input
from policies.vocabulary import Right

PATH_LENGTH = 1_000


class LimitInput(Input):
    limit = s.IntegerField(
        min_value=1, max_value=searching.MAX_LIMIT, default=searching.DEFAULT_LIMIT
    )


class SearchQuery(LimitInput):
    q = s.CharField(max_length=limits.QUERY_LENGTH)
    path = text(PATH_LENGTH, help_text="Only in this file or folder.")


class SearchArguments(LimitInput):
    repo = s.CharField()
    query = s.CharField(max_length=limits.QUERY_LENGTH)


class IndexStatusSerializer(Reply):
    state = s.CharField(help_text="off, waiting (for code), building, ready or refused.")
    detail = s.CharField()
    files_done = s.IntegerField()
    files_total = s.IntegerField()


class CodeHitSerializer(Reply):
    path = s.CharField()
    start = s.IntegerField()
    end = s.IntegerField()
    text = s.CharField()
    score = s.FloatField()


class CodeSearchSerializer(Reply):
    results = CodeHitSerializer(source="hits", many=True)
    next = s.URLField(allow_null=True, help_text="Always null. Raise `limit` for more.")
    commit = s.CharField(allow_null=True, help_text="The commit whose lines the results name.")
    ranking = s.SerializerMethodField(help_text="hybrid or keyword.")
    index = IndexStatusSerializer(source="status")

    def get_ranking(self, found: searching.SearchResult) -> str:
        return semantics.ranking()


class IndexStatus(Endpoint):
    @extend_schema(responses=IndexStatusSerializer)
    def get(self, request: Request, org: str, repo: str) -> Response:
        """How far the index has come. The repository's policy `index` switches it on."""
        repository = get_repository(self.actor, f"{org}/{repo}", Right.READ_FACTS)
        searching.require_code_access(self.actor, repository)
        return Response(IndexStatusSerializer.of(status_of(repository)))


class Search(Endpoint):
    @extend_schema(parameters=[SearchQuery], responses=CodeSearchSerializer)
    def get(self, request: Request, org: str, repo: str) -> Response:
        """Search the default branch by meaning and keyword."""
        repository = get_repository(self.actor, f"{org}/{repo}", Right.READ_FACTS)
        asked = SearchQuery.read(request.query_params)
        found = searching.search(
            self.actor, repository, asked["q"], paths=[asked["path"]], limit=asked["limit"]
        )
        return Response(CodeSearchSerializer.of(found))


def search_code(actor: Actor, arguments: Json) -> Json:
    asked = SearchArguments.read({"limit": TOOL_LIMIT} | arguments)
    repository = get_repository(actor, asked["repo"], Right.READ_FACTS)
    found = searching.search(actor, repository, asked["query"], limit=asked["limit"])
    return CodeSearchSerializer.of(found)
