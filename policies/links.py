from django.conf import settings


def absolute(path: str) -> str:
    """The address of a page, for someone who is not on the portal yet."""
    return f"{settings.PUBLIC_URL}{path}"
