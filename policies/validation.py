from django.core.exceptions import NON_FIELD_ERRORS, ObjectDoesNotExist, ValidationError
from django.db.models import Model

from policies.errors import Conflict, Invalid, NotFound


def save_valid(instance: Model) -> None:
    """Save, or refuse in the model's own words: 400 for a bad field, 409 for a name in use."""
    try:
        instance.clean_fields()
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        raise Invalid(f"{field}: {messages[0]}", field=field) from error
    try:
        instance.validate_unique()
        instance.validate_constraints()
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        extra = {} if field == NON_FIELD_ERRORS else {"field": field}
        raise Conflict(messages[0], code="name_taken", **extra) from error
    instance.save()


def reload(instance: Model) -> None:
    """Read a row anew inside an action. Someone may have changed or deleted it since."""
    try:
        instance.refresh_from_db()
    except ObjectDoesNotExist:
        raise NotFound(f"This {instance._meta.verbose_name} has just been deleted.") from None
