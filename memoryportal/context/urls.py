from django.urls import URLPattern, URLResolver, path

from memoryportal.context import views
from memoryportal.context.api import Breakdown, IndexStatus, InstructionAdvice, Search
from memoryportal.context.spaces import urls as spaces
from policies.views.navigation import Item, register
from policies.vocabulary import Right

REPO = "repos/<str:org>/<str:repo>"

register("repository", Item("Context", "chart-bar", "/context", Right.READ_FACTS, 20))
register("repository", Item("Code search", "code", "/search", Right.READ_FACTS, 22))

api: list[URLPattern | URLResolver] = [
    path(f"{REPO}/context", Breakdown.as_view()),
    path(f"{REPO}/context/advice", InstructionAdvice.as_view()),
    path(f"{REPO}/index", IndexStatus.as_view()),
    path(f"{REPO}/search", Search.as_view()),
    *spaces.api,
]

urlpatterns: list[URLPattern | URLResolver] = [
    path(f"{REPO}/context", views.BreakdownPage.as_view()),
    path(f"{REPO}/search", views.SearchPage.as_view()),
    *spaces.urlpatterns,
]
