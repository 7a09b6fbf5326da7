from django.urls import URLPattern, URLResolver, include, path

from memoryportal.code_search import urls as code_search_urls
from memoryportal.context import urls as context_urls
from memoryportal.mcp.api import OfferedTools
from policies.api.document import openapi_document

api: list[URLPattern | URLResolver] = [
    path("", include("facts.api.urls")),
    path("", include("policies.api.urls")),
    path("", include(context_urls.api)),
    path("", include(code_search_urls.api)),
    path("", include("memoryportal.spaces.api.urls")),
    path("", include("memoryportal.history.api.urls")),
    path("", include("memoryportal.hosts.api.urls")),
    path("tools", OfferedTools.as_view(), name="tools"),
]

urlpatterns = [
    path("", include("memoryportal.operations.urls")),
    path("api/v1/", include((api, "api"))),
    path("api/schema", openapi_document, name="schema"),
    path("", include("memoryportal.accounts.urls")),
    path("", include("policies.views.urls")),
    path("", include("facts.views.urls")),
    path("", include(context_urls)),
    path("", include(code_search_urls)),
    path("", include("memoryportal.spaces.views.urls")),
    path("", include("memoryportal.history.views.urls")),
    path("", include("memoryportal.hosts.views.urls")),
]

handler400 = "memoryportal.errors.bad_request"
handler403 = "memoryportal.errors.forbidden"
handler404 = "memoryportal.errors.not_found"
handler500 = "memoryportal.errors.server_error"
