"""The policy's serializers, made from `policy_fields.FIELDS` and the models behind them."""

from typing import Any

from django.db import models
from rest_framework import serializers

from policies.api.strict import Choice, Flag, Items, StrictInput, Text, Whole
from policies.models import Level, User
from policies.policy_fields import FIELDS, MAX_EXCLUDED_PATHS, SWITCHES
from policies.vocabulary import Kind

Holder = type[Level] | type[User]
Shape = type[serializers.Serializer[Any]]
Field = serializers.Field[Any, Any, Any, Any]


class VerdictSerializer(serializers.Serializer[Any]):
    allowed = serializers.BooleanField()
    code = serializers.CharField()
    level = serializers.CharField(help_text="The level that decided.")
    detail = serializers.CharField()
    fix_url = serializers.CharField(help_text="The page where it can be changed.")


class SourceSerializer(serializers.Serializer[Any]):
    level = serializers.CharField()
    url = serializers.CharField()


class EffectiveSerializer(serializers.Serializer[Any]):
    value = serializers.JSONField(allow_null=True)
    sources = SourceSerializer(many=True, help_text="Who decided. Empty for a default.")
    locked = serializers.BooleanField(help_text="True if no value at this level would change it.")


KindsSerializer: Shape = type(
    "KindsSerializer",
    (serializers.Serializer,),
    {kind: VerdictSerializer() for kind in Kind.values},
)


class VerdictsSerializer(serializers.Serializer[Any]):
    verdicts = KindsSerializer(help_text="For each kind, whether it can be recalled.")
    store_verdicts = KindsSerializer(help_text="For each kind, whether it can be stored.")


def change_of(holder: Holder) -> type[StrictInput]:
    fields = {name: _field(holder, name, required=False) for name in FIELDS[holder.level]}
    return type(f"{holder.__name__}PolicyChange", (StrictInput,), fields)


def reply_of(holder: Holder, base: Shape = serializers.Serializer) -> Shape:
    fields = {name: _field(holder, name) for name in FIELDS[holder.level]}
    fields["effective"] = serializers.DictField(child=EffectiveSerializer())
    return type(f"{holder.__name__}PolicySerializer", (base,), fields)


def _field(holder: Holder, name: str, **options: Any) -> Field:
    if name in SWITCHES:
        return Items(child=Choice(SWITCHES[name]), max_length=100, **options)
    if name == "excluded_paths":
        return Items(child=Text(allow_blank=True), max_length=MAX_EXCLUDED_PATHS, **options)
    stored = holder._meta.get_field(name)
    assert isinstance(stored, models.Field)
    if isinstance(stored, models.BooleanField):
        return Flag(**options)
    options["allow_null"] = stored.blank
    if stored.choices:
        return Choice([str(value) for value, _ in stored.flatchoices], **options)
    return Whole(**options) if isinstance(stored, models.IntegerField) else Text(**options)
