"""The REST routes of the breakdown and the index, and what the MCP tool does on the server."""

from dataclasses import asdict

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from facts import limits, semantics
from facts.api.inputs import text
from facts.delivery.checking import Json
from memoryportal.context import replies
from memoryportal.context.advice import advise
from memoryportal.context.index import searching
from memoryportal.context.index.status import status_of
from memoryportal.context.measuring import measure
from memoryportal.context.tools import TOOL_LIMIT
from memoryportal.context.window.breakdown import DEFAULT_WINDOW, MAX_WINDOW, MIN_WINDOW
from policies.access import get_repository
from policies.actors import Actor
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


class Limited(Input):
    limit = s.IntegerField(
        min_value=1, max_value=searching.MAX_LIMIT, default=searching.DEFAULT_LIMIT
    )


class SearchQuery(Limited):
    q = s.CharField(max_length=limits.QUERY_LENGTH)
    path = text(PATH_LENGTH, help_text="Only in this file or folder.")


class SearchArguments(Limited):
    repo = s.CharField()
    query = s.CharField(max_length=limits.QUERY_LENGTH)


class Breakdown(Endpoint):
    @extend_schema(parameters=[BreakdownQuery], responses=replies.BreakdownSerializer)
    def get(self, request: Request, org: str, repo: str) -> Response:
        """What fills an agent's window, in estimated tokens. It restarts no clock."""
        repository = get_repository(self.actor, f"{org}/{repo}", Right.READ_FACTS)
        asked = BreakdownQuery.read(request.query_params)
        return Response(measure(self.actor, repository, **asked))


class InstructionAdvice(Endpoint):
    @extend_schema(responses=replies.ADVICE_LIST)
    def get(self, request: Request, org: str, repo: str) -> Response:
        """What the repository's admin could do about its instruction files."""
        repository = get_repository(self.actor, f"{org}/{repo}", Right.CURATE_FACTS)
        results = [
            vars(one) | {"fact": one.fact and one.fact.pk} for one in advise(self.actor, repository)
        ]
        return Response({"results": results, "next": None})


class IndexStatus(Endpoint):
    @extend_schema(responses=replies.IndexStatusSerializer)
    def get(self, request: Request, org: str, repo: str) -> Response:
        """How far the index has come. The repository's policy `index` switches it on."""
        repository = get_repository(self.actor, f"{org}/{repo}", Right.READ_FACTS)
        searching.require_reading(self.actor, repository)
        return Response(asdict(status_of(repository)))


class Search(Endpoint):
    @extend_schema(parameters=[SearchQuery], responses=replies.CodeSearchSerializer)
    def get(self, request: Request, org: str, repo: str) -> Response:
        """Search the default branch by meaning and keyword."""
        repository = get_repository(self.actor, f"{org}/{repo}", Right.READ_FACTS)
        asked = SearchQuery.read(request.query_params)
        found = searching.search(
            self.actor, repository, asked["q"], paths=[asked["path"]], limit=asked["limit"]
        )
        return Response(_found_json(found))


def search_code(actor: Actor, arguments: Json) -> Json:
    asked = SearchArguments.read({"limit": TOOL_LIMIT} | arguments)
    repository = get_repository(actor, asked["repo"], Right.READ_FACTS)
    return _found_json(searching.search(actor, repository, asked["query"], limit=asked["limit"]))


def _found_json(found: searching.Found) -> Json:
    return {
        "results": [hit._asdict() for hit in found.hits],
        "next": None,
        "commit": found.commit,
        "ranking": semantics.ranking(),
        "index": asdict(found.status),
    }
