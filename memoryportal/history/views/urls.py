from django.urls import path

from memoryportal.history.views import billed, own
from policies.views.navigation import Item, register
from policies.views.urls import ENTERPRISE, ORGANIZATION, under
from policies.vocabulary import Right

register("settings", Item("Sessions", "messages", own.HERE, order=15))
for level in ("enterprise", "organization"):
    register(level, Item("Sessions", "messages", "/sessions", Right.GOVERN_PREFERENCES, 67))

urlpatterns = [
    path("settings/sessions", own.OwnSessions.as_view()),
    # No id starts with a dash.
    path("settings/sessions/-/delete", own.DeleteOwnSessions.as_view()),
    path("settings/sessions/<str:id>", own.SessionPage.as_view()),
    *under(
        ENTERPRISE,
        ORGANIZATION,
        pages={"/sessions": billed.BilledSessions, "/sessions/delete": billed.DeleteBilledSessions},
    ),
]
