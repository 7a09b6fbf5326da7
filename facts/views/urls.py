from django.urls import include, path

urlpatterns = [
    path("", include("facts.views.exchange")),
    path("", include("facts.views.overviews.urls")),
]
