from django.urls import path

from memoryportal.operations import client_wheel, views

urlpatterns = [
    path("healthz", views.health, name="health"),
    path("readyz", views.readiness, name="readiness"),
    path("client", client_wheel.current_wheel, name="client"),
    path("client/<name>", client_wheel.download, name="client-wheel"),
    path("metrics", views.metrics, name="metrics"),
    path("site/status", views.StatusPage.as_view(), name="site-status"),
]
