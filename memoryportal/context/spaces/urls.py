from django.urls import path

from memoryportal.context.spaces.api import endpoints
from memoryportal.context.spaces.views import sharing, sources, spaces
from policies.views.navigation import Item, register
from policies.views.urls import under
from policies.vocabulary import Right

SPACE = "spaces/<str:space>"

register("organization", Item("Spaces", "stack-2", "/spaces", Right.SEE, 20))
register("settings", Item("Spaces", "stack-2", "/settings/spaces", order=20))

api = [
    path("spaces", endpoints.Spaces.as_view()),
    path(SPACE, endpoints.OneSpace.as_view()),
    path(f"{SPACE}/ask", endpoints.Answer.as_view()),
    path(f"{SPACE}/sources", endpoints.Sources.as_view()),
    path(f"{SPACE}/sources/<str:source>", endpoints.OneSource.as_view()),
    path(f"{SPACE}/uploads", endpoints.Uploads.as_view()),
    path(f"{SPACE}/members", endpoints.Shares.as_view()),
    path(f"{SPACE}/members/<str:name>", endpoints.UserShare.as_view()),
    path(f"{SPACE}/teams/<str:name>", endpoints.TeamShare.as_view()),
    path(f"{SPACE}/everyone", endpoints.EveryoneShare.as_view()),
]

urlpatterns = [
    path("spaces", spaces.Spaces.as_view()),
    # The same list, beside the sidebar of the user's settings.
    path("settings/spaces", spaces.Spaces.as_view()),
    path("orgs/<str:org>/spaces", spaces.OrganizationSpaces.as_view()),
    path("spaces/new", spaces.NewSpace.as_view()),
    *under(
        "spaces/<str:space_id>",
        pages={
            "": spaces.Overview,
            "/ask": spaces.Ask,
            "/settings": spaces.Settings,
            "/delete": spaces.DeleteSpace,
            "/sharing": sharing.Sharing,
            "/leave": sharing.Leave,
            "/add/<str:kind>": sources.AddSource,
            "/sources/<str:source_id>": sources.OneSource,
            "/sources/<str:source_id>/remove": sources.RemoveSource,
        },
    ),
]
