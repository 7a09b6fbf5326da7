from django.urls import URLPattern, URLResolver

REPO = "repos/<str:org>/<str:repo>"

api: list[URLPattern | URLResolver] = []

urlpatterns: list[URLPattern | URLResolver] = []
