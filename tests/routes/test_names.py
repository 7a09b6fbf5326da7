"""Links are made from route names. `test_links.py` opens them."""

from collections import Counter

from django.urls import URLResolver, get_resolver


def routes(patterns, prefix="", namespace=""):
    for pattern in patterns:
        route = f"{prefix}{pattern.pattern}"
        if isinstance(pattern, URLResolver):
            inner = f"{namespace}{pattern.namespace}:" if pattern.namespace else namespace
            yield from routes(pattern.url_patterns, route, inner)
        else:
            yield route, pattern.name and f"{namespace}{pattern.name}"


def test_every_route_has_a_name_of_its_own():
    found = list(routes(get_resolver().url_patterns))
    assert len(found) > 150
    assert [route for route, name in found if not name] == []
    assert [name for name, count in Counter(name for _, name in found).items() if count > 1] == []
