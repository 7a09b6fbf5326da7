"""Serving pages: hosts, middleware, templates and static files."""

from pathlib import Path
from urllib.parse import urlsplit

from memoryportal.settings.core import PUBLIC_URL, env

PACKAGE = Path(__file__).resolve().parent.parent

ALLOWED_HOSTS = [
    urlsplit(PUBLIC_URL).hostname or "",
    *env.list("MEMORYPORTAL_ALLOWED_HOSTS", default=[]),
    "localhost",
    "127.0.0.1",
    "[::1]",
]
ROOT_URLCONF = "memoryportal.urls"
APPEND_SLASH = False

MIDDLEWARE = [
    "audit.requests.request_id_middleware",
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the templates inside the package, where APP_DIRS finds them.
        "DIRS": [] if (PACKAGE / "templates").is_dir() else [PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
