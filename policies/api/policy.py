"""Policy at the four levels, and the access checker."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from policies import access, access_checker, setting_sources
from policies.actions import policy
from policies.api.base import Endpoint
from policies.api.parsing import Input
from policies.api.policy_serializers import VerdictsSerializer, change_of, reply_of
from policies.effective_policy import EffectivePolicy
from policies.models import Level, User
from policies.policy_fields import read_policy
from policies.vocabulary import Right, Surface

REPLIES = {"verdicts": False, "store_verdicts": True}

UserPolicyChange = change_of(User)
UserPolicySerializer = reply_of(User, VerdictsSerializer)


class UserPolicyQuery(Input):
    repo = serializers.CharField(required=False, help_text='The repository, as "org/name".')
    surface = serializers.ChoiceField(
        Surface.values, required=False, help_text="An agent token always has its own."
    )


class AccessQuery(Input):
    user = serializers.CharField()
    surface = serializers.ChoiceField(Surface.values, default=Surface.CLI.value)


def policy_endpoint(model: type[Level]) -> type[Endpoint]:
    """Make the policy view for one kind of level, since each has its own settings and schema."""
    change, reply = change_of(model), reply_of(model)

    def shown(level: Level) -> Response:
        return Response(
            reply(read_policy(level) | {"effective": setting_sources.at_level(level)}).data
        )

    class LevelPolicy(Endpoint):
        @extend_schema(responses=reply)
        def get(self, request: Request, **route: str) -> Response:
            """What is set here and, under `effective`, what applies with the levels above."""
            return shown(self.get_level(Right.READ_POLICY))

        @extend_schema(request=change, responses=reply)
        def patch(self, request: Request, **route: str) -> Response:
            """Change some settings. A list replaces the old one. It applies from the next call."""
            level = self.get_level(Right.SET_POLICY)
            policy.update_policy(actor=self.actor, level=level, changes=change.read(request.data))
            return shown(level)

    return LevelPolicy


class UserPolicy(Endpoint):
    @extend_schema(parameters=[UserPolicyQuery], responses=UserPolicySerializer)
    def get(self, request: Request) -> Response:
        """Your settings, and why each kind of memory is on or off for you. Open to agents."""
        query = UserPolicyQuery.read(request.query_params)
        name = query.get("repo")
        repository = access.get_repository(self.actor, name, Right.READ_FACTS) if name else None
        return _user_policy_response(
            EffectivePolicy.of(self.actor, repository, surface=query.get("surface"))
        )

    @extend_schema(request=UserPolicyChange, responses=UserPolicySerializer)
    def patch(self, request: Request) -> Response:
        """Opt out or in, or choose your billing entity. It cannot enable what an admin has not."""
        self.actor.require_person()
        policy.update_user_policy(actor=self.actor, changes=UserPolicyChange.read(request.data))
        return _user_policy_response(EffectivePolicy.of(self.actor))


class AccessCheck(Endpoint):
    @extend_schema(parameters=[AccessQuery], responses=VerdictsSerializer)
    def get(self, request: Request, org: str, repo: str) -> Response:
        """What a user's agent would be told in this repository, on one surface."""
        repository = access.get_repository(self.actor, f"{org}/{repo}", Right.READ_POLICY)
        query = AccessQuery.read(request.query_params)
        query["user"] = access.get_user(query["user"])
        found = {
            name: access_checker.check_access(
                actor=self.actor, repository=repository, write=w, **query
            )
            for name, w in REPLIES.items()
        }
        return Response(VerdictsSerializer(found).data)


def _user_policy_response(effective: EffectivePolicy) -> Response:
    reply: dict[str, Any] = read_policy(effective.user) | {
        "effective": setting_sources.for_user(effective)
    }
    reply |= {
        name: access_checker.verdicts(effective, write=write) for name, write in REPLIES.items()
    }
    return Response(UserPolicySerializer(reply).data)
