from django.urls import URLPattern, path

from policies.views import audit_log, directories, members, own_organizations, own_tokens, teams
from policies.views.access_checker import AccessChecker
from policies.views.base import Page
from policies.views.invitations import Invitations
from policies.views.level_settings import DeleteLevel, LevelSettings
from policies.views.own_memory import OwnMemory
from policies.views.policy import PolicyPage
from policies.views.sidebar import register_entries

ENTERPRISE, ORGANIZATION = "enterprises/<enterprise>", "orgs/<org>"
REPOSITORY = "repos/<org>/<repo>"


def under(*prefixes: str, pages: dict[str, type[Page]]) -> list[URLPattern]:
    return [
        path(prefix + suffix, view.as_view())
        for prefix in prefixes
        for suffix, view in pages.items()
    ]


register_entries()

urlpatterns = [
    *audit_log.urlpatterns,
    *under(
        ENTERPRISE,
        ORGANIZATION,
        REPOSITORY,
        pages={
            "/policy": PolicyPage,
            "/members": members.Members,
            "/members/remove": members.RemoveMembers,
            "/settings": LevelSettings,
            "/settings/delete": DeleteLevel,
        },
    ),
    *under(
        ENTERPRISE,
        ORGANIZATION,
        pages={"/members/invitations": Invitations, "/leave": own_organizations.Leave},
    ),
    *under(ENTERPRISE, pages={"/organizations": directories.Organizations}),
    *under(
        ORGANIZATION,
        pages={
            "/repositories": directories.Repositories,
            "/access": AccessChecker,
            "/teams": teams.Teams,
            "/teams/<team>": teams.TeamMembers,
            "/teams/<team>/repositories": teams.TeamRepositories,
            "/teams/<team>/settings": teams.TeamSettings,
            "/teams/<team>/delete": teams.DeleteTeam,
        },
    ),
    *under(
        "settings",
        pages={
            "/memory": OwnMemory,
            "/organizations": own_organizations.OwnOrganizations,
            "/tokens": own_tokens.Tokens,
            "/tokens/new": own_tokens.NewToken,
            "/tokens/revoke": own_tokens.RevokeToken,
        },
    ),
    *under(
        "site",
        pages={
            "/organizations": directories.SiteOrganizations,
            "/enterprises": directories.SiteEnterprises,
        },
    ),
]
