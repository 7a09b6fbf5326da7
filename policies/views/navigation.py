"""The sidebar and the breadcrumbs, as data. An app adds its entries in `AppConfig.ready`:

    from policies.views.navigation import Item, register

    register("site", Item("Status", "activity", url_name="site-status", order=70))

In the sections enterprise, organization and repository, the route takes only the level's
arguments, and the entry shows only to those with its `right`. The other sections are settings
and site (operators only). `order` places an entry, and at a level also picks its heading: below
40 none, from 40 "Access", from 60 "Governance".
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

from django.http import HttpRequest
from django.urls import reverse

from policies import access, roles
from policies.actors import Actor
from policies.models import Level
from policies.vocabulary import Right

ICONS = {"enterprise": "building-skyscraper", "organization": "building", "repository": "book"}
HEADINGS = {60: "Governance", 40: "Access"}
TITLES = {"settings": "Your settings", "site": "Site administration"}
MAX_PLACES = 8


@dataclass(frozen=True)
class Item:
    label: str
    icon: str
    url_name: str
    right: Right | None = None
    order: int = 30
    # A number to show beside the label, such as the length of a queue.
    count: Callable[[Level], int] | None = None


@dataclass(frozen=True)
class Link:
    label: str
    url: str
    icon: str = ""
    current: bool = False
    count: int = 0


@dataclass(frozen=True)
class Navigation:
    """The sidebar and the breadcrumbs of one page."""

    section: str
    groups: list[tuple[str, list[Link]]]
    crumbs: list[Link]
    places: list[Link]
    settings_url: str
    site_url: str

    @property
    def icon(self) -> str:
        return ICONS.get(self.section, "")


_sections: dict[str, dict[str, Item]] = {name: {} for name in (*ICONS, *TITLES)}


def register(section: str, item: Item) -> None:
    _sections[section][item.url_name] = item


def build_navigation(
    request: HttpRequest, level: object, rights: frozenset[str] | None
) -> Navigation:
    actor = Actor.of(request)
    if isinstance(level, Level):
        section: str = level.level
        held = access.rights(actor, level) if rights is None else rights
        groups, crumbs = _level_groups(level, held, request.path), _breadcrumbs(actor, level, held)
    else:
        section = _section_at(request.path, actor)
        links = _links(_items(section), request.path, None) if section else []
        groups = [(TITLES[section], links)] if links else []
        crumbs = [Link(TITLES[section], links[0].url)] if links else []
    crumbs += [link for _, links in groups for link in links if link.current]
    return Navigation(
        section,
        groups,
        crumbs,
        places=_tenant_links(actor),
        settings_url=_first_url("settings"),
        site_url=_first_url("site") if actor.user.is_superuser else "",
    )


def _items(section: str, level: Level | None = None) -> dict[str, Item]:
    """Returns a section's entries by URL, in order."""
    items = sorted(_sections[section].values(), key=lambda item: item.order)
    arguments = level.url_args if level else None
    return {reverse(item.url_name, args=arguments): item for item in items}


def _first_url(section: str) -> str:
    return next(iter(_items(section)), "")


def _section_at(path: str, actor: Actor) -> str:
    if path.startswith("/site/") and actor.user.is_superuser:
        return "site"
    return "settings" if path.startswith(("/settings/", "/accounts/")) else ""


def _level_groups(level: Level, held: frozenset[str], path: str) -> list[tuple[str, list[Link]]]:
    registered = _items(level.level, level).items()
    items = {url: item for url, item in registered if (item.right or Right.SEE) in held}
    grouped = groupby(_links(items, path, level), key=lambda link: _heading(items[link.url]))
    return [(heading, list(links)) for heading, links in grouped]


def _heading(item: Item) -> str:
    return next((heading for start, heading in HEADINGS.items() if item.order >= start), "")


def _links(items: dict[str, Item], path: str, level: Level | None) -> list[Link]:
    here = f"{path.lower().rstrip('/')}/"
    containing = [url for url in items if here.startswith(f"{url.lower().rstrip('/')}/")]
    current = max(containing, key=len, default=None)
    return [
        Link(it.label, url, it.icon, url == current, it.count(level) if it.count and level else 0)
        for url, it in items.items()
    ]


def _breadcrumbs(actor: Actor, level: Level, held: frozenset[str]) -> list[Link]:
    """The breadcrumbs down to the level. One that the user may not open gets no link."""
    return [
        Link(
            str(above).rpartition("/")[2],
            above.get_absolute_url()
            if Right.SEE in (held if above is level else access.rights(actor, above))
            else "",
        )
        for above in level.lineage
    ]


def _tenant_links(actor: Actor) -> list[Link]:
    enterprises = roles.enterprises_with(actor.user, Right.SEE)[:MAX_PLACES]
    organizations = roles.organizations_with(actor.user, Right.SEE)[:MAX_PLACES]
    return [
        Link(place.name, place.get_absolute_url(), ICONS[place.level])
        for place in (*enterprises, *organizations)
    ]
