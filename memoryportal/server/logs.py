"""Log lines that are safe to keep: no one-time keys, query strings, bodies or memory text."""

import logging
import re
import traceback
from typing import Any

ONE_TIME_KEY = re.compile(r"(/(?:invitations|password|setup)/)[\w-]{24,}")
# Errors whose messages speak of code and machines. Others may quote the data that caused them.
QUOTABLE = frozenset(
    {
        "AttributeError",
        "FieldError",
        "ImportError",
        "ImproperlyConfigured",
        "NameError",
        "NoReverseMatch",
        "OSError",
        "OperationalError",
        "TemplateDoesNotExist",
        "TemplateSyntaxError",
        "TypeError",
    }
)


class DiscreetFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # Another handler may have left its own rendering there.
        return ONE_TIME_KEY.sub(r"\1...", super().format(record))

    def formatException(self, ei: Any) -> str:
        chain: list[BaseException] = []
        error = ei[1]
        while error is not None and error not in chain:
            chain.append(error)
            error = error.__cause__ or error.__context__
        return "\nwhich led to\n".join(map(_describe, reversed(chain)))


def _describe(error: BaseException) -> str:
    kind = type(error)
    quotable = any(base.__name__ in QUOTABLE for base in kind.__mro__)
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"Traceback:\n{frames}{kind.__name__}: {error if quotable else '(message withheld)'}"
