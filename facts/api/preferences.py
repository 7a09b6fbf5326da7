"""A user's own preferences, and their deletion by the owners of the billing entity."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from facts import access
from facts.actions import preferences
from facts.api import inputs, operations, replies
from facts.api.agents import stored_response
from facts.drafts import Draft
from facts.presenting import DetailedMemorySerializer, detailed_json
from policies.access import get_user
from policies.api.base import Endpoint, PageQuery
from policies.vocabulary import Right


class Preferences(Endpoint):
    @extend_schema(parameters=[inputs.PreferencesQuery, PageQuery], responses=replies.MEMORIES)
    def get(self, request: Request) -> Response:
        """Your preferences. An agent token lists only those that it could recall."""
        own = access.own_preferences(self.actor)
        asked = inputs.PreferencesQuery.read(request.query_params)
        if "status" in asked:
            own = own.filter(status=asked["status"])
        return self.listing(own.containing(asked["q"]), lambda page: [*map(detailed_json, page)])

    @extend_schema(
        request=inputs.PreferenceInput,
        responses={200: replies.StoredSerializer, 201: replies.StoredSerializer},
    )
    def post(self, request: Request) -> Response:
        """Store a preference. `similar` has those close to it, and only `replaces` replaces one."""
        return stored_response(operations.store_preference(self.actor, request.data))


class Preference(Endpoint):
    @extend_schema(responses=DetailedMemorySerializer)
    def get(self, request: Request, id: int) -> Response:
        """One of your preferences."""
        return Response(detailed_json(access.pick(access.own_preferences(self.actor), id)))

    @extend_schema(request=inputs.PreferenceEdit, responses=DetailedMemorySerializer)
    def patch(self, request: Request, id: int) -> Response:
        """Edit one of your preferences. The earlier wording is not kept."""
        old = access.pick(access.own_preferences(self.actor), id)
        asked = inputs.PreferenceEdit.read(request.data)
        wording = (asked.get(name, getattr(old, name)) for name in ("subject", "fact", "reason"))
        edited = preferences.edit_preference(
            actor=self.actor,
            id=id,
            draft=Draft.of(*wording),
            revision=asked.get("revision", old.revision),
            inferred=asked.get("inferred"),
        )
        return Response(detailed_json(edited))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """Delete one of your preferences for real."""
        preferences.delete_own_preferences(actor=self.actor, ids=[id])
        return Response(status=204)


class Restoration(Endpoint):
    @extend_schema(request=None, responses=DetailedMemorySerializer)
    def post(self, request: Request, id: int) -> Response:
        """Restore a replaced preference, or approve one that waits for you."""
        restored = preferences.activate_preference(actor=self.actor, id=id)
        return Response(detailed_json(restored))


class BilledPreferences(Endpoint):
    @extend_schema(
        parameters=[inputs.BilledDeletionQuery], responses={200: replies.DeletedSerializer}
    )
    def delete(self, request: Request, **names: str) -> Response:
        """Delete the preferences billed here: one user's, or with `all=true` everyone's."""
        tenant = self.get_tenant(Right.GOVERN_PREFERENCES)
        # As a plain dict, so that an empty `user=` is an error and not a field left out.
        asked = inputs.BilledDeletionQuery.read(request.query_params.dict())
        user = get_user(asked["user"]) if "user" in asked else None
        count = preferences.delete_billed_preferences(
            actor=self.actor, tenant=tenant, user=user, everyone="all" in asked
        )
        return Response({"deleted": count})
