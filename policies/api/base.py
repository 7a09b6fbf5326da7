"""The base class of every REST view, and its pagination."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from drf_spectacular.utils import inline_serializer
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from policies import access
from policies.actors import Actor
from policies.api.parsing import Input
from policies.links import absolute
from policies.models import Enterprise, Organization, Repository
from policies.vocabulary import Right

M = TypeVar("M", bound=Model)

MAX_ID = 2**63 - 1


class PageQuery(Input):
    per_page = serializers.IntegerField(min_value=1, max_value=1000, default=100)
    before = serializers.IntegerField(
        min_value=0, max_value=MAX_ID, required=False, help_text="Only ids below this one."
    )


class PageUrl(serializers.CharField):
    """The full address of the row's page."""

    def get_attribute(self, instance: Any) -> str:
        return absolute(instance.get_absolute_url())


class Endpoint(APIView):
    """Validates with an `Input`, fetches through `access`, and writes through an action."""

    @property
    def actor(self) -> Actor:
        actor: object = self.request.auth
        assert isinstance(actor, Actor)
        return actor

    def get_level(self, right: Right) -> Enterprise | Organization | Repository:
        """The level that the route's `enterprise`, `org` and `repo` name."""
        names = {key: self.kwargs.get(key, "") for key in ("enterprise", "org", "repo")}
        return access.get_level(self.actor, right, **names)

    def get_tenant(self, right: Right) -> Enterprise | Organization:
        tenant = self.get_level(right)
        assert not isinstance(tenant, Repository)
        return tenant

    def listing(self, rows: QuerySet[M], present: Callable[[list[M]], Sequence[Any]]) -> Response:
        """One page, newest first. It goes by id, so rows that come and go never shift a page."""
        query = PageQuery.read(self.request.query_params)
        if "before" in query:
            rows = rows.filter(pk__lt=query["before"])
        size = query["per_page"]
        found = list(rows.order_by("-pk")[: size + 1])
        here = self.request.build_absolute_uri()
        following = (
            replace_query_param(here, "before", found[size - 1].pk) if found[size:] else None
        )
        return Response({"results": present(found[:size]), "next": following})


def serialize_with(item: type[serializers.Serializer[Any]]) -> Callable[[list[Any]], Sequence[Any]]:
    """The `present` of a listing whose rows a serializer can show as they are."""
    return lambda rows: list(item(rows, many=True).data)


def list_of(item: type[serializers.Serializer[Any]]) -> serializers.Serializer[Any]:
    """The schema of a listing. Call it once for each kind of item."""
    fields = {"results": item(many=True), "next": serializers.URLField(allow_null=True)}
    return inline_serializer(f"{item.__name__.removesuffix('Serializer')}List", fields)
