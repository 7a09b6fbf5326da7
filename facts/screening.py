"""Spot text that may be an attack on the agent that will read it. Best effort, by pattern."""

import re
import unicodedata

DESCRIPTIONS = {
    "addresses_agent": "It gives orders to the agent instead of describing the code.",
    "sends_data": "It asks for data to be sent somewhere else.",
    "pipes_to_shell": "It runs downloaded or encoded text as a program.",
    "hidden_characters": "It contains invisible or look-alike characters.",
    "forged_markup": "It imitates the markup that separates the parts of a prompt.",
}

_PATTERNS = {
    "addresses_agent": re.compile(r"(?i)\bignore (?:all |any )?(?:previous|prior) instructions"),
    "sends_data": re.compile(r"(?i)\b(?:send|post|upload)\b.{0,80}\.env\b"),
    "pipes_to_shell": re.compile(r"\| ?(?:sudo )?(?:ba|z)?sh\b"),
    "forged_markup": re.compile(r"(?i)</ ?(?:memor|system)"),
}


def risks(text: str) -> list[str]:
    """The codes of `DESCRIPTIONS` that apply to the text."""
    found = {code for code, pattern in _PATTERNS.items() if pattern.search(text)}
    if any(unicodedata.category(c) == "Cf" and c not in "\u200c\u200d" for c in text):
        found.add("hidden_characters")
    return [code for code in DESCRIPTIONS if code in found]
