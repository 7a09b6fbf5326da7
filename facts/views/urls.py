from django.urls import include, path

from facts.views import billed_preferences, curation, mirror, preferences, queue
from facts.views.fact_list import Facts
from facts.views.fact_page import EditFact, FactPage
from facts.views.recall import TryRecall
from facts.views.review import ReviewChange
from facts.views.sidebar import register_entries
from policies.views.urls import ENTERPRISE, ORGANIZATION, REPOSITORY, under

register_entries()

urlpatterns = [
    path("", include("facts.views.exchange")),
    path("", include("facts.views.imports")),
    path("", include("facts.views.my_data")),
    path("", include("facts.views.overviews.urls")),
    *under(
        REPOSITORY,
        pages={
            "/facts": Facts,
            "/facts/approve": curation.Approve,
            "/facts/delete": curation.Delete,
            "/facts/pin": curation.Pin,
            "/facts/reject": curation.Reject,
            "/facts/unpin": curation.Unpin,
            "/facts/<int:id>": FactPage,
            "/facts/<int:id>/edit": EditFact,
            "/facts/<int:id>/settle": queue.Settle,
            "/facts/<int:id>/withdraw": curation.Withdraw,
            "/queue": queue.Queue,
            "/queue/rejected": queue.Rejections,
            "/recall": TryRecall,
            "/review": ReviewChange,
            "/mirror": mirror.MirrorPage,
            "/mirror/remove": mirror.RemoveMirror,
        },
    ),
    *under(ORGANIZATION, pages={"/repositories/new": mirror.NewRepository}),
    *under(
        ENTERPRISE,
        ORGANIZATION,
        pages={
            "/preferences": billed_preferences.BilledPreferences,
            "/preferences/delete": billed_preferences.DeleteBilledPreferences,
        },
    ),
    path("settings/preferences", preferences.OwnPreferences.as_view()),
    path("settings/preferences/delete", preferences.DeleteOwnPreferences.as_view()),
]
