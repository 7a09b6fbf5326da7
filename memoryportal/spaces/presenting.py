"""Spaces and sources as JSON, for those who may see them."""

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers as s

from facts.presenting import IsoTime, Reply
from facts.types import Json
from memoryportal.spaces import access
from memoryportal.spaces.branches import SourceState, check_sources
from memoryportal.spaces.models import Source, SourceKind, Space, SpaceRole
from policies.actors import Actor
from policies.api.base import PageUrl

HIDDEN_HELP = "How many further sources there are that the caller may not read."


class ExportedSourceSerializer(Reply):
    id = s.IntegerField()
    kind = s.ChoiceField(SourceKind.values)
    title = s.CharField(source="*")
    repo = s.CharField(source="repository", allow_null=True)
    ref = s.CharField()
    path = s.CharField()
    link = s.CharField()
    text = s.CharField(help_text="Of a note, upload or link.")


class WholeSpaceSourceSerializer(ExportedSourceSerializer):
    # Its context has `health`, from `check_sources`.
    state = s.SerializerMethodField()
    detail = s.SerializerMethodField(help_text="Why it is not read, if it is not.")

    def get_state(self, source: Source) -> SourceState:
        return SourceState(self.context["health"][source].state)

    def get_detail(self, source: Source) -> str:
        return str(self.context["health"][source].detail)


class SpaceSourceSerializer(WholeSpaceSourceSerializer):
    text = None  # type: ignore[assignment]


class SpaceSerializer(Reply):
    id = s.IntegerField()
    name = s.CharField()
    description = s.CharField()
    owner = s.CharField()
    owner_type = s.ChoiceField(["organization", "user"], source="owner.level")
    role = s.ChoiceField(SpaceRole.values, help_text="The caller's. An agent only ever reads.")
    updated_at = IsoTime()
    url = PageUrl()


class WholeSpaceSerializer(SpaceSerializer):
    instructions = s.CharField()
    sources = s.SerializerMethodField()
    hidden_sources = s.SerializerMethodField(help_text=HIDDEN_HELP)

    @extend_schema_field(SpaceSourceSerializer(many=True))
    def get_sources(self, space: Space) -> list[Json]:
        health = self.context["health"]
        return [SpaceSourceSerializer.of(source, health=health) for source in health]

    def get_hidden_sources(self, space: Space) -> int:
        return int(self.context["hidden"])


class SpaceShareSerializer(Reply):
    type = s.ChoiceField(["user", "team", "organization"])
    name = s.CharField(source="holder")
    role = s.ChoiceField(SpaceRole.values)


def space_detail_json(actor: Actor, space: Space) -> Json:
    sources, hidden = access.visible_sources(actor, space)
    return WholeSpaceSerializer.of(space, health=check_sources(sources), hidden=hidden)


def source_detail_json(source: Source) -> Json:
    return WholeSpaceSourceSerializer.of(source, health=check_sources([source]))
