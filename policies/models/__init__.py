"""Users, tokens, the three levels, teams, invitations and the tables of roles."""

from policies.models.accounts import DeviceCode, Token, User
from policies.models.levels import Enterprise, Level, Organization, Remote, Repository
from policies.models.membership import Invitation, Team
from policies.models.permissions import (
    EnterpriseGroupGrant,
    EnterpriseUserGrant,
    OrganizationGroupGrant,
    OrganizationUserGrant,
    RepositoryGroupGrant,
    RepositoryUserGrant,
)

__all__ = [
    "DeviceCode",
    "Enterprise",
    "EnterpriseGroupGrant",
    "EnterpriseUserGrant",
    "Invitation",
    "Level",
    "Organization",
    "OrganizationGroupGrant",
    "OrganizationUserGrant",
    "Remote",
    "Repository",
    "RepositoryGroupGrant",
    "RepositoryUserGrant",
    "Team",
    "Token",
    "User",
]
