"""Serving pages: hosts, middleware, templates and static files."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from django.http.request import split_domain_port

from memoryportal.settings.core import DATA_FOLDER, PUBLIC_URL, env

PACKAGE = Path(__file__).resolve().parent.parent

ALLOWED_HOSTS = [
    split_domain_port(urlsplit(PUBLIC_URL).netloc)[0],
    *env.list("MEMORYPORTAL_ALLOWED_HOSTS", default=[]),
    "localhost",
    "127.0.0.1",
    "[::1]",
]
ROOT_URLCONF = "memoryportal.urls"

MIDDLEWARE = [
    "audit.requests.request_id_middleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "memoryportal.middleware.log_requests",
    "memoryportal.middleware.protect_responses",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "memoryportal.middleware.check_address",
    "memoryportal.middleware.check_client",
    "policies.views.submit_once.submit_once",
    "memoryportal.middleware.record_exposures",
    "memoryportal.middleware.decide_again",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "memoryportal.accounts.middleware.require_sign_in_for_factors",
    "memoryportal.accounts.middleware.require_totp",
]

# The portal speaks no TLS itself, so an https address means that it is behind a proxy.
IS_HTTPS = PUBLIC_URL.startswith("https://")
TRUSTED_PROXIES = env.list(
    "MEMORYPORTAL_TRUSTED_PROXIES", default=["127.0.0.1", "::1"] if IS_HTTPS else []
)
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if IS_HTTPS else None
SECURE_HSTS_SECONDS = 180 * 24 * 3600 if IS_HTTPS else 0
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = IS_HTTPS
# The proxy redirects http. HSTS for subdomains and HSTS preloading are the domain owner's choice.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W008", "security.W021"] if IS_HTTPS else []
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
# A bulk action sends one field for each ticked row.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000
# The server limits bodies before Django sees them, and allows imports more than Django would.
DATA_UPLOAD_MAX_MEMORY_SIZE = 51 * 1024 * 1024
# Django would spool a large upload to the shared temporary folder.
FILE_UPLOAD_TEMP_DIR = DATA_FOLDER

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the templates inside the package, where APP_DIRS finds them.
        "DIRS": [] if (PACKAGE / "templates").is_dir() else [PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["policies.views.submit_once"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "memoryportal.accounts.context_processors.sign_in",
            ],
        },
    }
]
FORM_RENDERER = "policies.forms.rendering.Renderer"
DJANGO_TABLES2_TEMPLATE = "components/table.html"
FILTERS_EMPTY_CHOICE_LABEL = "Any"

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_ALLOW_ALL_ORIGINS = False

AUDIT_STREAM_URL = env.str("MEMORYPORTAL_AUDIT_STREAM_URL", "").strip()
AUDIT_STREAM_SECRET = env.str("MEMORYPORTAL_AUDIT_STREAM_SECRET", "").strip()
AUDIT_STREAM_CA_BUNDLE = env.str("MEMORYPORTAL_AUDIT_STREAM_CA_BUNDLE", "")
if AUDIT_STREAM_URL and not AUDIT_STREAM_URL.startswith("https://"):
    raise ImproperlyConfigured("Set MEMORYPORTAL_AUDIT_STREAM_URL to an https address.")
_BASE64_KEY = r"(whsec_)?([A-Za-z0-9+/]{4}){8,}([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?"
if AUDIT_STREAM_URL and not re.fullmatch(_BASE64_KEY, AUDIT_STREAM_SECRET):
    raise ImproperlyConfigured(
        "Set MEMORYPORTAL_AUDIT_STREAM_SECRET to at least 24 bytes in base64, such as from "
        "`openssl rand -base64 32`."
    )

METRICS_TOKEN = env.str("MEMORYPORTAL_METRICS_TOKEN", "").strip()
LOG_FORMAT = env.str("MEMORYPORTAL_LOG_FORMAT", "").lower() or "text"
if LOG_FORMAT not in ("text", "json"):
    raise ImproperlyConfigured("Set MEMORYPORTAL_LOG_FORMAT to text or json.")
LOG_REQUESTS = env.bool("MEMORYPORTAL_LOG_REQUESTS", LOG_FORMAT == "json")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {
            "class": "memoryportal.server.logs.DiscreetFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        },
        "json": {"class": "memoryportal.server.logs.JsonFormatter"},
    },
    "filters": {"outage": {"()": "memoryportal.server.logs.OutageFilter"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": LOG_FORMAT, "filters": ["outage"]}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        # Silenced: it advises editing ALLOWED_HOSTS. The error page names the variable to set.
        "django.security.DisallowedHost": {"level": "CRITICAL"},
        "memoryportal.requests": {"level": "INFO" if LOG_REQUESTS else "WARNING"},
    },
}
