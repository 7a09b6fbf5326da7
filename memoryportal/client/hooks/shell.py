"""What a plain shell command reads and edits. It is a guess: nothing is expanded or run."""

import itertools
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MAX_LENGTH = 4_000
_READERS = {"cat", "head", "tail", "sed", "nl", "less", "more", "bat", "awk", "type", "gc"}
_READERS |= {"get-content"}
_SHELLS = {"sh", "bash", "zsh", "powershell", "pwsh"}


class ShellCommand:
    def __init__(self, text: str, cwd: Path) -> None:
        self.read: list[Path] = []
        self.edited: list[Path] = []
        # The first and last line that it printed, where it names them.
        self.lines: list[tuple[int, int]] = []
        for words in _simple_commands(text[:MAX_LENGTH]):
            if words[0] == "cd" and words[1:]:
                cwd = cwd / words[-1]
            else:
                self._add(words, cwd)

    def _add(self, words: list[str], cwd: Path) -> None:
        program = _program(words[0])
        targets = [to for sign, to in itertools.pairwise(words) if sign in (">", ">>")]
        operands = [one for one in words[1:] if one not in targets and one[:1] not in "-<>"]
        self.edited += [cwd / one for one in targets if not one.startswith("/dev/")]
        in_place = any(re.match(r"-[A-Za-z]*i|--in-place", one) for one in words[1:])
        if program == "tee" or (program in ("sed", "perl") and in_place):
            self.edited += [cwd / one for one in operands]
        elif program in _READERS:
            self.read += [cwd / one for one in operands]
            if program == "sed":
                ranges = re.findall(r"(\d{1,9}),(\d{1,9})p", " ".join(words))
                self.lines += [(int(first), int(last)) for first, last in ranges]


def _simple_commands(text: str) -> Iterator[list[str]]:
    # What follows the first line of a here-document is data.
    text = re.sub(r"(<<-?\s*['\"]?\w+[^\n]*)\n.*", r"\1", text.replace("\\\n", " "), flags=re.S)
    lexer = shlex.shlex(text, posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    # A backslash is more often a Windows path than an escape.
    lexer.escape = "" if re.search(r"\w\\\w+[\\.]\w", text) else "\\"
    words: list[str] = []
    with suppress(ValueError):
        for word in lexer:
            if word and not word.strip("();|&\n"):
                yield from _unwrapped(words)
                words = []
            elif words or not re.match(r"\w+=|(env|time|sudo|command)$", word):
                words.append(word)
    yield from _unwrapped(words)


def _unwrapped(words: list[str]) -> Iterator[list[str]]:
    """The command itself, or those that `bash -c` is given."""
    is_shell = len(words) > 2 and _program(words[0]) in _SHELLS
    if is_shell and re.fullmatch(r"(?i)-\w*c|-command", words[-2]):
        yield from _simple_commands(words[-1])
    elif words:
        yield words


def _program(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")
