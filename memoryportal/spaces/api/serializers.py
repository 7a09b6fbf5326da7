"""The requests of the spaces API, and the description of what `ask` returns."""

from typing import Any

from rest_framework import serializers
from rest_framework.serializers import CharField, ChoiceField, IntegerField

from facts.limits import DEFAULT_BUDGET, MAX_BUDGET, QUERY_LENGTH
from memoryportal.spaces import limits
from memoryportal.spaces.models import SourceKind, SpaceRole
from memoryportal.spaces.presenting import HIDDEN_HELP
from policies.api.parsing import Input
from policies.api.strict import Choice, StrictInput, Text


def _optional(help_text: str) -> Text:
    return Text(required=False, allow_blank=True, trim_whitespace=False, help_text=help_text)


def _at_most(length: int) -> Text:
    return _optional(f"At most {length:,} characters.")


class SpaceChange(StrictInput):
    name = Text(max_length=limits.NAME_LENGTH, required=False)
    description = _at_most(limits.DESCRIPTION_LENGTH)
    instructions = _at_most(limits.INSTRUCTIONS_LENGTH)


class NewSpace(SpaceChange):
    name = Text(max_length=limits.NAME_LENGTH)
    org = _optional("The organization that owns it. Without one, the caller does.")


class SpaceSourceChange(StrictInput):
    title = _at_most(limits.TITLE_LENGTH)
    text = _at_most(limits.TEXT_LENGTH)
    link = _optional("Of a link: an http or https address. It is never fetched.")


class NewSpaceText(SpaceSourceChange):
    kind = Choice([SourceKind.NOTE.value, SourceKind.UPLOAD.value, SourceKind.LINK.value])


class NewSpaceCode(StrictInput):
    repo = Text(help_text="organization/name")
    path = _optional("A file or folder. Without one, the whole repository.")
    ref = _optional("The branch to follow. Without one, the default branch.")


class SpaceUploadQuery(Input):
    name = CharField(max_length=limits.TITLE_LENGTH, help_text="The file's name.")


class SpaceRoleInput(StrictInput):
    role = Choice(SpaceRole.values)


class SpaceQuestion(Input):
    query = CharField(max_length=QUERY_LENGTH, allow_blank=True, default="")
    budget = IntegerField(
        min_value=1, max_value=MAX_BUDGET, default=DEFAULT_BUDGET, help_text="Estimated tokens."
    )


class SpacePassageSerializer(serializers.Serializer[Any]):
    source = IntegerField()  # type: ignore[assignment]
    repo = CharField(allow_null=True)
    path = CharField(allow_null=True)
    start = IntegerField(allow_null=True)
    end = IntegerField(allow_null=True)


class SpaceNoticeSerializer(serializers.Serializer[Any]):
    code = CharField()
    detail = CharField()


class SpaceAnswerSerializer(serializers.Serializer[Any]):
    text = CharField(allow_blank=True, help_text="What goes into the prompt. It fits the budget.")
    tokens = IntegerField()
    passages = SpacePassageSerializer(many=True, help_text="Those in the text, best first.")
    omitted = IntegerField(help_text="Matching passages that did not fit.")
    hidden_sources = IntegerField(help_text=HIDDEN_HELP)
    notices = SpaceNoticeSerializer(many=True)
    ranking = ChoiceField(["keyword", "hybrid"])
