from django.urls import URLPattern, path

from policies.views import level_lists, members, own_organizations, own_tokens, teams
from policies.views.access_checker import AccessChecker
from policies.views.audit_log import CheckpointDownload, Export, Log, Verify
from policies.views.base import Page
from policies.views.invitations import Invitations
from policies.views.level_settings import DeleteLevel, LevelSettings
from policies.views.moving import MoveOrganization
from policies.views.own_memory import OwnMemory
from policies.views.policy import PolicyPage

PREFIXES = {
    "enterprise": "enterprises/<enterprise>",
    "organization": "orgs/<org>",
    "repository": "repos/<org>/<repo>",
}


def level_paths(suffix: str, view: type[Page], *names: str) -> list[URLPattern]:
    """A route for each name, below the level (or `site`, `settings`) that it starts with."""
    sections = {name: name.partition("-")[0] for name in names}
    return [
        path(PREFIXES.get(section, section) + suffix, view.as_view(), name=name)
        for name, section in sections.items()
    ]


urlpatterns = [
    *level_paths(
        "/audit-log", Log, "enterprise-audit-log", "organization-audit-log", "site-audit-log"
    ),
    *level_paths(
        "/audit-log/export",
        Export,
        "enterprise-audit-log-export",
        "organization-audit-log-export",
        "site-audit-log-export",
    ),
    *level_paths(
        "/audit-log/checkpoint",
        CheckpointDownload,
        "enterprise-audit-checkpoint",
        "organization-audit-checkpoint",
        "site-audit-checkpoint",
    ),
    *level_paths(
        "/audit-log/verify",
        Verify,
        "enterprise-audit-verify",
        "organization-audit-verify",
        "site-audit-verify",
    ),
    path("settings/audit-log", Log.as_view(own=True), name="settings-audit-log"),
    path("settings/audit-log/export", Export.as_view(own=True), name="settings-audit-log-export"),
    *level_paths(
        "/policy", PolicyPage, "enterprise-policy", "organization-policy", "repository-policy"
    ),
    *level_paths(
        "/members",
        members.Members,
        "enterprise-members",
        "organization-members",
        "repository-members",
    ),
    *level_paths(
        "/members/remove",
        members.RemoveMembers,
        "enterprise-members-remove",
        "organization-members-remove",
        "repository-members-remove",
    ),
    *level_paths(
        "/settings",
        LevelSettings,
        "enterprise-settings",
        "organization-settings",
        "repository-settings",
    ),
    *level_paths(
        "/settings/delete",
        DeleteLevel,
        "enterprise-delete",
        "organization-delete",
        "repository-delete",
    ),
    *level_paths(
        "/members/invitations", Invitations, "enterprise-invitations", "organization-invitations"
    ),
    *level_paths("/leave", own_organizations.Leave, "enterprise-leave", "organization-leave"),
    *level_paths("/organizations", level_lists.Organizations, "enterprise-organizations"),
    *level_paths("/repositories", level_lists.Repositories, "organization-repositories"),
    *level_paths("/settings/enterprise", MoveOrganization, "organization-enterprise"),
    *level_paths("/access", AccessChecker, "organization-access"),
    *level_paths("/teams", teams.Teams, "organization-teams"),
    *level_paths("/teams/<team>", teams.TeamMembers, "organization-team"),
    *level_paths(
        "/teams/<team>/repositories", teams.TeamRepositories, "organization-team-repositories"
    ),
    *level_paths("/teams/<team>/settings", teams.TeamSettings, "organization-team-settings"),
    *level_paths("/teams/<team>/delete", teams.DeleteTeam, "organization-team-delete"),
    path("settings/memory", OwnMemory.as_view(), name="settings-memory"),
    path(
        "settings/organizations",
        own_organizations.OwnOrganizations.as_view(),
        name="settings-organizations",
    ),
    path("settings/tokens", own_tokens.Tokens.as_view(), name="settings-tokens"),
    path("settings/tokens/new", own_tokens.NewToken.as_view(), name="settings-token-new"),
    path("settings/tokens/revoke", own_tokens.RevokeToken.as_view(), name="settings-token-revoke"),
    path("site/organizations", level_lists.SiteOrganizations.as_view(), name="site-organizations"),
    path("site/enterprises", level_lists.SiteEnterprises.as_view(), name="site-enterprises"),
]
