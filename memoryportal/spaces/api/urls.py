from django.urls import path

from memoryportal.spaces.api import endpoints

SPACE = "spaces/<str:space>"
TEAM_SHARE = endpoints.OneShare.as_view(holder_type="team")
EVERYONE_SHARE = endpoints.OneShare.as_view(holder_type="organization")

urlpatterns = [
    path("spaces", endpoints.Spaces.as_view(), name="spaces"),
    path(SPACE, endpoints.OneSpace.as_view(), name="space"),
    path(f"{SPACE}/ask", endpoints.Answer.as_view(), name="space-ask"),
    path(f"{SPACE}/sources", endpoints.Sources.as_view(), name="space-sources"),
    path(f"{SPACE}/sources/<str:source>", endpoints.OneSource.as_view(), name="space-source"),
    path(f"{SPACE}/uploads", endpoints.Uploads.as_view(), name="space-uploads"),
    path(f"{SPACE}/members", endpoints.Shares.as_view(), name="space-members"),
    path(f"{SPACE}/members/<str:name>", endpoints.OneShare.as_view(), name="space-member"),
    path(f"{SPACE}/teams/<str:name>", TEAM_SHARE, name="space-team"),
    path(f"{SPACE}/everyone", EVERYONE_SHARE, name="space-everyone"),
]
