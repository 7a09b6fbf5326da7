"""Decide which white space is only layout. Two texts are the same when their normal forms are."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

# In these languages spaces around punctuation mean nothing. In any other file (shell, YAML,
# CSS, prose, the unknown) a space that comes or goes is an edit.
_CODE = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|go|rs|java|kts?|scala|swift|dart|cs|c|cc|cpp|cxx|h|hpp|mm?|php|rb"
    r"|lua|zig|proto|sql|tf|jsonc?|toml|gradle|groovy|exs?)$",
    re.IGNORECASE,
)
# Statements end in a semicolon here, so a line may break anywhere.
_FREE_FORM = re.compile(
    r"\.(rs|java|dart|cs|c|cc|cpp|cxx|h|hpp|mm?|php|zig|proto|sql|jsonc?)$", re.IGNORECASE
)
_PROSE = re.compile(r"\.(md|mdx|markdown|rst|adoc|tex)$", re.IGNORECASE)
_INDENTED = re.compile(r"\.(pyi?|ya?ml|hs|elm|nim|fs|coffee|sass|pug|haml|slim)$", re.IGNORECASE)
_BACKTICKS = re.compile(r"\.([cm]?[jt]sx?|go)$", re.IGNORECASE)

_TOKEN = re.compile(
    r"""((?a:\s)*)(
        (?<![^\s;])(?:\#|//).*
      | \"\"\".*?\"\"\" | '''.*?'''
      | "(?:\\.?|[^"\\])*"?
      | [rbfuRBFU]{0,2}'(?:\\.|[^'\\])*' | `[^`]*`
      | (?:(?<=[(=,:~])|(?<=[=,:~]\ )|(?<=return\ ))/(?![*\s])(?:\\.|[^/\\])+/
      | \d+\.\d+ | \w+(?:'\w+)*
      | [=!]==? | [-+*/%&|^<>:]= | [-=]> | \+\+ | -- | \*\* | && | \|\| | << | ::
      | (?a:\S)
    )""",
    re.VERBOSE,
)
_COMMENT_LINE = re.compile(r"(#:?|//[/!]?|\*(?= )) *(?=\S)")
_OPENERS, _CLOSERS = frozenset("([{"), frozenset(")]}")
_INFIX = frozenset(". ? + / % | || && == != === !== = => -> += and or".split())  # noqa: SIM905
_KEYWORDS = frozenset("return yield in not and or if else is assert await".split())  # noqa: SIM905
_SPACE = " \t\r\f\v"


class _Line(NamedTuple):
    indent: int
    tokens: list[tuple[str, str]]  # each with the space before it


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def long_quotes(path: str) -> tuple[bytes, ...]:
    """What opens and closes a string of several lines in this kind of file."""
    if _BACKTICKS.search(path):
        return (b"`",)
    return (b'"""', b"'''") if is_code(path) else ()


def normal_form(lines: Sequence[str], path: str, literal: bool = False) -> str:
    """The text without its layout. `literal` text is part of a string of several lines."""
    if literal:
        rows = [_Line(_indent(line), [("", line.strip(_SPACE))]) for line in lines]
        texts = [row.tokens[0][1] for row in rows]
    elif _PROSE.search(path):
        return _prose(lines)
    else:
        rows = list(_statements(lines, path))
        texts = [_spell(row.tokens, is_code(path)) for row in rows]
    if _INDENTED.search(path):
        # Where indentation is syntax, its order counts and its width does not.
        levels = sorted({row.indent for row, text in zip(rows, texts, strict=True) if text})
        texts = [
            text and "\t" * levels.index(row.indent) + text
            for row, text in zip(rows, texts, strict=True)
        ]
    return "\n".join(texts).strip("\n")


def _indent(line: str) -> int:
    wide = line.expandtabs()
    return len(wide) - len(wide.lstrip())


def _tokens(text: str) -> list[tuple[str, str]]:
    return _TOKEN.findall(text.strip(_SPACE))


def _is_comment(token: str) -> bool:
    return token.startswith(("#", "//"))


def ends_in_comment(text: str) -> bool:
    return _ends_in_comment(_tokens(text))


def _ends_in_comment(tokens: list[tuple[str, str]]) -> bool:
    """Two dashes open a comment in SQL and Lua. Elsewhere they at worst keep a line break."""
    dashes = any(a[1] == "--" and b[0] for a, b in pairwise(tokens))
    return dashes or any(_is_comment(token) for _, token in tokens)


def _prose(lines: Sequence[str]) -> str:
    text = "\n".join(filter(None, (line.strip(_SPACE) for line in lines)))
    # Chinese and Japanese are wrapped without a space.
    text = re.sub(r"(?<=[\u3000-\u9fff\uff00-\uffef])\n(?=[\u3000-\u9fff\uff00-\uffef])", "", text)
    return _spell(_tokens(text.replace("\n", " ").replace("#", "\\#")), code=False)


def _statements(lines: Sequence[str], path: str) -> Iterator[_Line]:
    """Join the lines that a formatter could have broken."""
    current, depth, is_open = _Line(0, []), 0, False
    for line in _unflowed(lines):
        tokens = _tokens(line)
        if is_open and _continues(current.tokens[-1][1], tokens[0][1], depth, path):
            _join(current.tokens, tokens)
        else:
            if current.tokens:
                yield current
            current = _Line(_indent(line), tokens)
        is_open = not _ends_in_comment(tokens)
        # Braces hold statements, so only the other brackets make a line break meaningless.
        for _, token in tokens:
            depth = max(0, depth + (token in ("(", "[")) - (token in (")", "]")))
    if current.tokens:
        yield current


def _unflowed(lines: Sequence[str]) -> list[str]:
    """The lines that are not blank, with each paragraph of comment on one line."""
    joined: list[str] = []
    previous = None
    for line in filter(lambda line: line.strip(_SPACE + "\n"), lines):
        text = line.strip(_SPACE)
        comment = _COMMENT_LINE.match(text)
        if comment and comment[1] == previous:
            joined[-1] += " " + text[comment.end() :]
        else:
            joined.append(line)
        previous = comment[1] if comment else None
    return joined


def _continues(last: str, first: str, depth: int, path: str) -> bool:
    if _is_comment(first):
        return False
    if last == "\\" or _FREE_FORM.search(path):
        return True
    if not is_code(path):
        return last in ("[", "{", ",") or first in ("]", "}")
    if last in _OPENERS or last in (",", ";") or first in _CLOSERS or first == "{":
        return True
    return depth > 0 or last in _INFIX or first in _INFIX


def _join(tokens: list[tuple[str, str]], more: list[tuple[str, str]]) -> None:
    last, first = tokens[-1][1], more[0][1]
    gap = "" if last in _OPENERS or first in _CLOSERS else " "
    if last == "\\":
        gap = tokens.pop()[0] or " "
    elif last == "," and first in _CLOSERS and not _makes_a_tuple(tokens):
        tokens.pop()
    tokens += [(gap, first), *more[1:]]


def _makes_a_tuple(tokens: list[tuple[str, str]]) -> bool:
    """Whether the final comma is what tells `(a,)` from `(a)`, or `x[a,]` from `x[a]`."""
    depth = 0
    for index in range(len(tokens) - 2, -1, -1):
        token = tokens[index][1]
        depth += (token in _CLOSERS) - (token in _OPENERS)
        if depth == 0 and token == ",":
            return False
        if depth < 0:
            name = tokens[index - 1][1] if index else "="
            applied = name not in _KEYWORDS and (name[-1].isalnum() or name[-1] in "_)]>!")
            return token == ("[" if applied else "(")
    return True


def _spell(tokens: list[tuple[str, str]], code: bool) -> str:
    words = [(gap, _plain_comment(t, code) if _is_comment(t) else t) for gap, t in tokens]
    if code:
        return " ".join(token for _, token in words)
    return "".join((" " if gap else "") + token for gap, token in words).lstrip(" ")


def _plain_comment(comment: str, code: bool) -> str:
    """Formatters of code add a space after the marker."""
    text = " ".join(comment.split())
    return re.sub(r"^(#+|//+) ", r"\1", text) if code else text
