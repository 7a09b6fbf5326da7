"""Turn prose and code into the terms that keyword search compares."""

import re
import unicodedata

import Stemmer

_ENGLISH = """
    a about after all also always am an and any are as at be because been before being both but by
    can could did do does doing don each every for from had has have here how i if in instead into
    is it its just ll may me must my never no nor not of on once only or other our please rather re
    s shall should so some such t than that the their them then there these they this those through
    to too us use used uses using ve very via was we were what when where whether which while who
    why will with would you your
"""
_ITALIAN = """
    agli al alla alle allo anche che chi con cosa da dagli dai dal dall dalla dalle degli dei del
    dell della delle dello di e ed gli ha hanno il l la le lo ma mai negli nei nel nell nella nelle
    non o ogni per piu quale quando quello questa questo se sempre si sono su sui sul sulla sulle
    tra un una uno usa
"""
_CHINESE = "的 了 是 在 有 所 都 不 和 要 需 必 须 使 用 所有 必须 需要 使用 不要 一个"
_STOP_WORDS = frozenset(f"{_ENGLISH} {_ITALIAN} {_CHINESE}".split())

# Scripts written without spaces (Thai, kana, Han), and Hangul, whose particles join their word.
_UNSPACED = "\u0e00-\u0e7f\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED += "\U00020000-\U000323af"
# Python's \w leaves out the vowel signs of the Indic scripts.
_LETTERS = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])++"
_RUN = re.compile(rf"[{_UNSPACED}]+")
_WORD = re.compile(rf"{_LETTERS}(?:(?:[_.\-]++|::){_LETTERS})*+(?:\+\+|#(?!\w))?")
_SEAM = re.compile(r"[_.:\-]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENT = re.compile("[\u0300-\u036f]")
_HAN = re.compile("[\u3400-\u9fff]")


def terms(text: str) -> list[str]:
    """Stems of words, identifiers both whole and split, and bigrams of unspaced scripts."""
    # A stemmer is not thread-safe, and its cache would keep the words of deleted memories.
    stemmer = Stemmer.Stemmer("english", 0)
    text = _without_accents(text)
    found = [_stem(word, stemmer) for word in _words(text) if word not in _STOP_WORDS]
    for run in _RUN.findall(text):
        found += [gram for gram in _grams(run) if gram not in _STOP_WORDS]
    return found


def unspaced_share(text: str) -> float:
    """How much of the text, from 0 to 1, is in scripts such as Japanese and Chinese."""
    return sum(map(len, _RUN.findall(text))) / max(len(text), 1)


def _without_accents(text: str) -> str:
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))


def _words(text: str) -> list[str]:
    words = []
    for word in _WORD.findall(text):
        parts = [word] if word.isalpha() and word[1:].islower() else _SEAM.split(word)
        if len(parts) > 1:
            # Joined without separators, so that page_size, pageSize and page-size are one term.
            words.append(("." if word[0].isdigit() else "").join(parts).casefold())
        words += map(str.casefold, parts)
    return words


def _stem(word: str, stemmer: Stemmer.Stemmer) -> str:
    """The English stem less its last vowels, which carry number and gender in Italian."""
    stem: str = stemmer.stemWord(word)
    root = stem.rstrip("aeio")
    return root if len(root) > 3 else stem


def _grams(run: str) -> list[str]:
    """Pairs of neighbours, and single Han characters, since one can be a whole word."""
    if len(run) == 1:
        return [run]
    return [run[at : at + 2] for at in range(len(run) - 1)] + _HAN.findall(run)
