from django.urls import URLPattern, path

from policies.api import audit_log, members, policy, teams, tenants, user
from policies.models import Enterprise, Level, Organization, Repository

ENTERPRISE = "enterprises/<str:enterprise>"
ORG = "orgs/<str:org>"
REPO = "repos/<str:org>/<str:repo>"


def _level(at: str, model: type[Level]) -> list[URLPattern]:
    return [
        path(f"{at}/policy", policy.policy_endpoint(model).as_view()),
        path(f"{at}/members", members.Members.as_view()),
        path(f"{at}/members/<str:user>", members.Member.as_view()),
    ]


def _invitations(at: str) -> list[URLPattern]:
    return [
        path(f"{at}/invitations", members.Invitations.as_view()),
        path(f"{at}/invitations/<int:id>", members.OneInvitation.as_view()),
    ]


def _audit_log(at: str) -> list[URLPattern]:
    return [
        path(f"{at}/audit-log", audit_log.Events.as_view()),
        path(f"{at}/audit-log/export", audit_log.Export.as_view()),
        path(f"{at}/audit-log/checkpoint", audit_log.Checkpoint.as_view()),
    ]


urlpatterns = [
    path("enterprises", tenants.Enterprises.as_view()),
    path(ENTERPRISE, tenants.OneEnterprise.as_view()),
    *_level(ENTERPRISE, Enterprise),
    *_invitations(ENTERPRISE),
    *_audit_log(ENTERPRISE),
    path("orgs", tenants.Organizations.as_view()),
    path(ORG, tenants.OneOrganization.as_view()),
    *_level(ORG, Organization),
    *_invitations(ORG),
    *_audit_log(ORG),
    path(f"{ORG}/teams", teams.Teams.as_view()),
    path(f"{ORG}/teams/<str:team>", teams.OneTeam.as_view()),
    path(f"{ORG}/teams/<str:team>/members", teams.TeamMembers.as_view()),
    path(f"{ORG}/teams/<str:team>/members/<str:user>", teams.TeamMember.as_view()),
    *_level(REPO, Repository),
    path(f"{REPO}/teams", teams.TeamRoles.as_view()),
    path(f"{REPO}/teams/<str:team>", teams.TeamRole.as_view()),
    path(f"{REPO}/access", policy.AccessCheck.as_view()),
    path("user", user.CurrentUser.as_view()),
    path("user/policy", policy.UserPolicy.as_view()),
    path("user/tokens", user.Tokens.as_view()),
    path("user/tokens/current", user.CurrentToken.as_view()),
    path("user/tokens/<int:id>", user.OneToken.as_view()),
    path("user/invitations", members.OwnInvitations.as_view()),
    path("user/invitations/<int:id>/accept", members.AcceptInvitation.as_view()),
    path("user/invitations/<int:id>/decline", members.DeclineInvitation.as_view()),
    path("user/audit-log", audit_log.Events.as_view(own=True)),
    path("user/audit-log/export", audit_log.Export.as_view(own=True)),
    *_audit_log("site"),
]
