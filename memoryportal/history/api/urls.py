from django.urls import path

from memoryportal.history.api import endpoints
from policies.api.urls import ENTERPRISE, ORG

urlpatterns = [
    path("sessions", endpoints.Sessions.as_view()),
    path("sessions/<str:id>", endpoints.OneSession.as_view()),
    path("sessions/<str:id>/checkpoints", endpoints.Checkpoints.as_view()),
    path("sessions/<str:id>/resume", endpoints.Resumption.as_view()),
    path("sessions/<str:id>/disconnect", endpoints.Disconnection.as_view()),
    path(f"{ORG}/sessions", endpoints.BilledSessions.as_view()),
    path(f"{ENTERPRISE}/sessions", endpoints.BilledSessions.as_view()),
]
