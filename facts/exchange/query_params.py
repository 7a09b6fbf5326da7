"""The query parameters of exports, imports and erasure. Unknown or repeated ones are errors."""

from typing import Any

from django.http import QueryDict
from rest_framework import serializers

from policies.access import get_user
from policies.api.strict import StrictInput
from policies.errors import Invalid
from policies.models import User

MAX_CHOSEN = 10_000


class Query(StrictInput):
    @classmethod
    def of(cls, query: QueryDict) -> dict[str, Any]:
        # As a plain dict, so that an empty value is an error and not a field left out.
        asked = cls.read(query.dict())
        if repeated := [name for name, values in query.lists() if len(values) > 1]:
            raise Invalid(f"{repeated[0]}: give it once.", field=repeated[0])
        return asked


class NoQuery(Query):
    @classmethod
    def of(cls, query: QueryDict) -> dict[str, Any]:
        if query:
            raise Invalid("This export takes no filter. Leave the query out.")
        return {}


class UserQuery(Query):
    user = serializers.CharField(max_length=150, required=False)

    @classmethod
    def user_in(cls, query: QueryDict) -> User | None:
        asked = cls.of(query)
        return get_user(asked["user"]) if "user" in asked else None


class FactsExportQuery(Query):
    format = serializers.ChoiceField(["jsonl", "markdown"], default="jsonl")
    ids = serializers.RegexField(
        rf"\A[0-9]{{1,18}}(,[0-9]{{1,18}}){{0,{MAX_CHOSEN - 1}}}\Z",
        required=False,
        help_text="Only these facts, as in 3,7,12.",
        error_messages={"invalid": f"give up to {MAX_CHOSEN:,} ids with commas, as in 3,7,12."},
    )

    def validate_ids(self, ids: str) -> list[int]:
        return [int(id) for id in ids.split(",")]


class ErasureQuery(Query):
    confirm = serializers.CharField(max_length=150, required=False, help_text="Your user name.")


class ImportQuery(Query):
    dry_run = serializers.BooleanField(default=False, help_text="Predict, and store nothing.")
    origin = serializers.CharField(
        max_length=201,
        required=False,
        help_text="Also take lines exported from this other repository (org/name) or user.",
    )
    progress = serializers.BooleanField(
        default=False, help_text="Stream each result as a JSON line, then one with the counts."
    )


class FactsImportQuery(ImportQuery):
    ref = serializers.CharField(
        max_length=1_000, required=False, help_text="Where digests are checked."
    )
