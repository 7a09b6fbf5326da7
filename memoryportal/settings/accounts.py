"""Signing in."""

from memoryportal.settings.core import env

OIDC_ISSUER = env.str("MEMORYPORTAL_OIDC_ISSUER", "")
AUTHENTICATION_BACKENDS = [
    "allauth.account.auth_backends.AuthenticationBackend",
    "guardian.backends.ObjectPermissionBackend",
]
