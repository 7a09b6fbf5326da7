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
# The commonest words of three letters or more. Shorter ones in these scripts are never terms.
_OTHER_SCRIPTS = """
    без будет был быть вам вас все всегда всем где для его если есть или как когда мне надо нет
    нужно они очень при так тебе только уже что чтобы это від дуже щоб και για από δεν είναι
    της την τον του των στο στη στην μια που πολύ πώς σας σου على إلى هذا هذه التي الذي كيف يجب
    است این برای باید های شما אתה הוא היא אבל לכל צריך हैं आपका लिए नहीं बहुत कैसे करें
"""
# Korean sentence endings, and the polite particles of Thai.
_ENDINGS = re.compile("(?:[합습입됩]니[다까]|하?세요|[해어아]요|[한된]다)(?![가-힣])|ครับ|ค่ะ|คุณ")

# Alphabets written without spaces: Thai, Lao, Myanmar and Khmer.
_UNSPACED_LETTERS = "\u0e00-\u0eff\u1000-\u1049\u1780-\u17d3"
# With them kana and Han, and Hangul, whose particles join their word.
_UNSPACED = f"{_UNSPACED_LETTERS}\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED += "\U00020000-\U000323af"
# Python's \w leaves out the vowel signs of Thaana, Tibetan and the Indic scripts.
_VOWEL_SIGNS = "\u07a6-\u07b0\u0900-\u0963\u0966-\u0dff\u0f71-\u0fbc"
_LETTERS = rf"(?:[^\W_{_UNSPACED}]|[{_VOWEL_SIGNS}])++"
_RUN = re.compile(rf"[{_UNSPACED}]+")
_WORD = re.compile(rf"{_LETTERS}(?:(?:[_.\-]++|::){_LETTERS})*+(?:\+\+|#(?!\w))?")
_SEAM = re.compile(r"[_.:\-]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# With the optional vowel points of Hebrew and Arabic.
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670]")
_HAN = re.compile("[\u3400-\u9fff]")
_HIRAGANA = re.compile("[\u3041-\u309f]+")
_ALPHABETIC_RUN = re.compile(f"[{_UNSPACED_LETTERS}]")
_NON_LATIN = re.compile("[\u0370-\u1dff\u1f00-\u1fff\u2c80-\U000323af]")
# A script has many languages, so its stemmer is followed by a cut to this many letters.
_NON_LATIN_STEM = 6
_STEMMERS = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic"}


def terms(text: str) -> list[str]:
    """Stems of words, identifiers both whole and split, and bigrams of unspaced scripts."""
    # A stemmer is not thread-safe, and its cache would keep the words of deleted memories.
    stemmer = Stemmer.Stemmer("english", 0)
    text = _without_accents(text)
    words = [word for word in _words(text) if word not in _STOP_WORDS]
    found = [_stem(word, stemmer) for word in words if len(word) > 2 or not _NON_LATIN.match(word)]
    for run in _RUN.findall(_ENDINGS.sub(" ", text)):
        found += [gram for gram in _grams(run) if gram not in _STOP_WORDS]
    return found


def non_latin_share(text: str) -> float:
    """How many of the text's letters, from 0 to 1, are in other scripts than Latin."""
    letters = "".join(filter(str.isalpha, text))
    return len(_NON_LATIN.findall(letters)) / max(len(letters), 1)


def _without_accents(text: str) -> str:
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))


_STOP_WORDS = frozenset(
    _without_accents(f"{_ENGLISH} {_ITALIAN} {_CHINESE} {_OTHER_SCRIPTS}").casefold().split()
)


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
    if _NON_LATIN.match(word):
        if language := _STEMMERS.get(unicodedata.name(word[0], "").partition(" ")[0]):
            word = Stemmer.Stemmer(language, 0).stemWord(word)
        return word[:_NON_LATIN_STEM]
    stem: str = stemmer.stemWord(word)
    root = stem.rstrip("aeio")
    return root if len(root) > 3 else stem


def _grams(run: str) -> list[str]:
    """Runs of neighbours, and single Han characters, since one can be a whole word."""
    # Two letters of an alphabet say far less than two syllables.
    size = 4 if _ALPHABETIC_RUN.match(run) else 2
    grams = [run[at : at + size] for at in range(max(1, len(run) - size + 1))]
    grams += _HAN.findall(run) if len(run) > 1 else []
    # Hiragana alone spells endings and particles.
    return [gram for gram in grams if not _HIRAGANA.fullmatch(gram)]
