from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView

api = [
    path("", include("policies.api.urls")),
    path("", include("facts.api.urls")),
]

urlpatterns = [
    path("api/v1/", include((api, "api"))),
    path("api/schema", SpectacularJSONAPIView.as_view(), name="schema"),
    path("", include("memoryportal.accounts.urls")),
    path("", include("policies.views.urls")),
    path("", include("facts.views.urls")),
]
