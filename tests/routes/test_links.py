"""No page offers a link that the reader cannot open."""

import re
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.conf import settings
from django.urls import resolve

from tests.cast import set_policy
from tests.policies.views.clients import signed_in
from tests.routes.browsing import Html, undone
from tests.routes.table import PEOPLE, TABLE
from tests.routes.test_roles import calls_in
from tests.routes.world import request_for, world  # noqa: F401

pytestmark = pytest.mark.slow

# They change what a page shows, and not who may open it.
VIEW_OPTIONS = {"sort", "page", "per_page", "days", "back", "phrase", "outcome", "next"}
# The pages that may say why memory is off, and link to the setting.
EXPLAINING = re.compile(
    r"/|[OR]|R/(facts|facts/<id>|context|search)|S|settings/(memory|connect|preferences|sessions)"
)


def kind_of(url):
    """Links of one kind lead to the same page, for objects that the same people may see."""
    parts = urlsplit(url)
    match = resolve(parts.path)
    names = {key for key, _ in parse_qsl(parts.query)} - VIEW_OPTIONS
    levels = (match.kwargs.get(key) for key in ("enterprise", "org", "repo"))
    return match.view_name, *levels, frozenset(names)


def broken_links(world, name, routes, *, whole_site):  # noqa: F811
    user, broken, pages = getattr(world.cast, name), [], {}
    client = signed_in(user)

    def follow(url, source, *, read):
        if (kind := kind_of(url)) not in pages:
            pages[kind] = client.get(url, follow=True)
            if pages[kind].status_code != 200:
                broken.append(f"{name}: {source} links to {url}: {pages[kind].status_code}")
        if read and (page := pages[kind]) is not None:
            pages[kind] = None
            read_links(page, url)

    def read_links(page, url):
        is_html = page.status_code == 200 and "html" in page["Content-Type"]
        for link in Html(page).links if is_html else ():
            if (link := link.removeprefix(settings.PUBLIC_URL)).startswith("/"):
                follow(link.partition("#")[0], url, read=whole_site)

    with undone():
        for route in routes:
            follow(request_for(world, "GET", route, user)[0], "the table", read=True)
        if name in ("reader", "writer"):
            trial = "/repos/acme/shop/recall"
            read_links(client.post(trial, {"surface": "cli", "budget": 500}), trial)
    assert len(pages) > 10
    return broken


def routes_of(name):
    return [
        route
        for audience, text in TABLE
        for method, route in calls_in(text)
        if method == "GET" and name in audience.admitted and not route.startswith("api/")
        if route not in ("O/leave", "readyz", "accounts/2fa/authenticate/")
    ]


@pytest.mark.parametrize("name", sorted(PEOPLE))
def test_every_link_of_every_page_opens(world, name):  # noqa: F811
    assert broken_links(world, name, routes_of(name), whole_site=True) == []


@pytest.mark.parametrize(
    ("level", "names"),
    [("corp", ["owner", "auditor"]), ("acme", ["admin", "member"]), ("shop", ["writer", "reader"])],
)
def test_with_memory_off_the_setting_is_offered_only_to_who_may_open_it(world, level, names):  # noqa: F811
    set_policy(world.cast.executive, getattr(world.cast, level), memory="disabled")
    for name in names:
        routes = filter(EXPLAINING.fullmatch, routes_of(name))
        assert broken_links(world, name, routes, whole_site=False) == []
