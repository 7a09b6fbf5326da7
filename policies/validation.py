"""Saving and re-reading rows inside an action, with refusals in place of database errors."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from django.core.exceptions import NON_FIELD_ERRORS, ObjectDoesNotExist, ValidationError
from django.db.models import Model

from audit.chain import audited
from policies.errors import Conflict, Invalid, NotFound, Refusal

_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def is_storable(text: str) -> bool:
    """False for text with a NUL or a lone surrogate, which the databases cannot handle."""
    return not _UNSTORABLE.search(text)


def whole_number(text: str) -> int | None:
    """Returns the number that the text spells, or None if it is none that a database can hold."""
    return int(text) if text.isdecimal() and len(text) < 19 else None


def save_valid(instance: Model, only: Collection[str] | None = None) -> None:
    """Save, or refuse in the model's own words: 400 for a bad field, 409 for a name in use.

    With `only`, the other fields are neither checked nor written.
    """
    fields = {field.name: field for field in instance._meta.fields}
    others = [name for name in fields if only is not None and name not in only]
    for name, field in fields.items():
        if name not in others and not is_storable(str(field.value_from_object(instance))):
            raise Invalid(f"{name}: it holds a NUL or a broken character. Retype it.", field=name)
    try:
        instance.clean_fields(others)
    except ValidationError as error:
        name, messages = next(iter(error.message_dict.items()))
        raise Invalid(f"{name}: {messages[0]}", field=name) from error
    try:
        instance.validate_unique()
        instance.validate_constraints()
    except ValidationError as error:
        name, messages = next(iter(error.message_dict.items()))
        extra = {} if name == NON_FIELD_ERRORS else {"field": name}
        raise Conflict(messages[0], code="name_taken", **extra) from error
    instance.save(update_fields=only)


def reload(instance: Model) -> None:
    """Read a row anew inside an action. Someone may have changed or deleted it since."""
    try:
        instance.refresh_from_db()
    except ObjectDoesNotExist:
        raise NotFound(f"This {instance._meta.verbose_name} has just been deleted.") from None


@contextmanager
def editing(instance: Model) -> Iterator[None]:
    """An audited transaction that reloads `instance` first, and again if the action is refused."""
    try:
        with audited():
            reload(instance)
            yield
    except Refusal:
        with suppress(NotFound):
            reload(instance)
        raise
