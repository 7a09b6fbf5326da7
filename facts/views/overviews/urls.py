from django.urls import path

from facts.views.overviews.home import Home
from facts.views.overviews.levels import RepositoryOverview, TenantOverview
from facts.views.overviews.search import Search
from policies.views.navigation import Item, register

for section in ("enterprise", "organization", "repository"):
    register(section, Item("Overview", "layout-dashboard", "", order=0))

urlpatterns = [
    path("", Home.as_view(), name="home"),
    path("search", Search.as_view(), name="search"),
    path("enterprises/<enterprise>", TenantOverview.as_view()),
    path("orgs/<org>", TenantOverview.as_view()),
    path("repos/<org>/<repo>", RepositoryOverview.as_view()),
]
