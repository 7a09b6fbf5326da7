import pytest

from facts.ranking.terms import terms


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("retrying payments", "retries a failed payment"),
        ("fattura elettronica", "le fatture elettroniche, in forma elettronica"),
        ("codici fiscali", "il codice fiscale"),
        ("caffe", "caffè"),
        ("operazione", "dall'operazione"),
        ("pageSize", "cap page_size at 100"),
        ("client", "httpx.NewClient"),
        ("server", "HTTPServer"),
        ("ＡＰＩ", "api"),
        ("番号", "郵便番号の形式"),
        ("缓存", "所有缓存键都有过期时间"),
        ("円", "日本円の扱い"),
        ("ﾃﾞﾌﾟﾛｲ", "デプロイする"),
        ("pnpm", "npmではなくpnpmを使う"),
        ("캐시", "캐시를 비운다"),
    ],
)
def test_every_term_of_the_query_is_found(query, text):
    assert terms(query)
    assert set(terms(query)) <= set(terms(text))


def test_an_identifier_is_a_term_beside_its_parts():
    assert set(terms("API_VERSION")) > set(terms("version of the API"))


def test_languages_named_by_symbols_stay_apart():
    assert terms('c++ "c# c') == ["c++", "c#", "c"]


def test_vowel_signs_do_not_split_a_word():
    assert terms("हिन्दी") == ["हिन्दी"]


def test_stop_words_and_symbols_give_nothing():
    assert terms('the and della "*" ( -- \ud83d') == []
