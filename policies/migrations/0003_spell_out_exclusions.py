"""Saves what each exclusion line means beside the line itself.

A stored line may hold a comment or several patterns: `*.pem # keys` has to exclude `*.pem`. The
line stays too, since `/Plan #2/` may be the name of a folder. The reading below is a fixed copy,
so that this migration does the same whatever becomes of `policies.typed_patterns`.
"""

import re
from contextlib import suppress
from typing import Any

from django.db import migrations

from policies.globs import InvalidPattern, clean_patterns

BULLET = re.compile(r"^([-*+•–]|\d+[.)](?=\s+[*/.]))\s+")
COMMENT = re.compile(r"(^```|\s#|^#+(\s|$)|(^|\s)//(\s|$)).*")
QUOTED = re.compile(r"""["'`“”‘’]([^"'`“”‘’]*)["'`“”‘’]""")
SEPARATOR = re.compile(r"\{(?:[^{}]|\{[^{}]*\})*\}|\[[^\]]*\]|(\s*[,;|\t][\s,;|]*|\s+)")
STARTS_A_PATTERN = re.compile(r"""[*/"'`“‘]|\.\S""")
ENDS_A_PATTERN = re.compile(r"""([*/}"'`”’]|\.[A-Za-z]\w*)$""")


def meant_by(line: str) -> list[str]:
    line = COMMENT.sub("", BULLET.sub("", line.removeprefix("\ufeff").strip())).strip(" \t,;|")
    if re.fullmatch(r"\[[^\[\]]*[*/][^\[\]]*\]", line):
        line = line[1:-1].strip()
    if quoted := QUOTED.fullmatch(line):
        return meant_by(quoted[1])
    parts, start = [], 0
    for gap in (match for match in SEPARATOR.finditer(line) if match[1]):
        before, separator, after = line[: gap.start()], gap[1], line[gap.end() :]
        signs = bool(ENDS_A_PATTERN.search(before)) + bool(STARTS_A_PATTERN.match(after))
        if "\t" in separator or signs >= (1 if separator.strip() or before.endswith("/") else 2):
            parts.append(before[start:])
            start = gap.end()
    parts.append(line[start:])
    if len(parts) > 1:
        return [pattern for part in parts for pattern in meant_by(part)]
    return [re.sub(r"\{[^{}]*\}", lambda braces: re.sub(r"\s*,\s*", ",", braces[0]), line)]


def spell_out(apps: Any, schema_editor: Any) -> None:
    for model in ("Enterprise", "Organization", "Repository"):
        levels = apps.get_model("policies", model).objects.using(schema_editor.connection.alias)
        for id, saved in list(levels.values_list("pk", "excluded_paths")):
            patterns = list(saved)
            for text in saved:
                with suppress(InvalidPattern):
                    patterns += clean_patterns(
                        pattern for line in text.splitlines() for pattern in meant_by(line)
                    )
            if (patterns := list(dict.fromkeys(patterns))) != saved:
                levels.filter(pk=id).update(excluded_paths=patterns)


class Migration(migrations.Migration):
    dependencies = [("policies", "0002_bitbucket_ssh_host")]
    operations = [migrations.RunPython(spell_out, migrations.RunPython.noop)]
