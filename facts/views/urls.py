from django.urls import path

from facts.views import curation, exchange, imports, mirror, my_data, queue
from facts.views.adding import AddFact
from facts.views.billed_preferences import BilledPreferences, DeleteBilledPreferences
from facts.views.fact_list import Facts
from facts.views.fact_page import EditFact, FactPage
from facts.views.learning import Learn
from facts.views.overviews.home import Home
from facts.views.overviews.levels import RepositoryOverview, TenantOverview
from facts.views.overviews.search import Search
from facts.views.preferences import DeleteOwnPreferences, EditPreference, OwnPreferences
from facts.views.recall import TryRecall
from facts.views.recipients import Recipients
from facts.views.review import ReviewChange
from policies.views.urls import level_paths

urlpatterns = [
    path("", Home.as_view(), name="home"),
    path("search", Search.as_view(), name="search"),
    *level_paths("", TenantOverview, "enterprise-overview", "organization-overview"),
    *level_paths("", RepositoryOverview, "repository-overview"),
    *level_paths("/facts", Facts, "repository-facts"),
    *level_paths("/facts/approve", curation.Approve, "repository-facts-approve"),
    *level_paths("/facts/delete", curation.Delete, "repository-facts-delete"),
    *level_paths("/facts/export", exchange.FactsExport, "repository-facts-export"),
    *level_paths("/facts/import", imports.FactsUpload, "repository-facts-import"),
    *level_paths("/facts/import/<int:id>", imports.FactsReport, "repository-import-report"),
    *level_paths("/facts/learn", Learn, "repository-facts-learn"),
    *level_paths("/facts/new", AddFact, "repository-fact-new"),
    *level_paths("/facts/pin", curation.Pin, "repository-facts-pin"),
    *level_paths("/facts/reject", curation.Reject, "repository-facts-reject"),
    *level_paths("/facts/unpin", curation.Unpin, "repository-facts-unpin"),
    *level_paths("/facts/mark", curation.MarkAlways, "repository-facts-mark"),
    *level_paths("/facts/unmark", curation.UnmarkAlways, "repository-facts-unmark"),
    *level_paths("/facts/<int:id>", FactPage, "repository-fact"),
    *level_paths("/facts/<int:id>/edit", EditFact, "repository-fact-edit"),
    *level_paths("/facts/<int:id>/recipients", Recipients, "repository-fact-recipients"),
    *level_paths("/facts/<int:id>/settle", queue.NearMatch, "repository-fact-settle"),
    *level_paths("/facts/<int:id>/withdraw", curation.Withdraw, "repository-fact-withdraw"),
    *level_paths("/queue", queue.Queue, "repository-queue"),
    *level_paths("/queue/rejected", queue.Rejections, "repository-rejections"),
    *level_paths("/recall", TryRecall, "repository-recall"),
    *level_paths("/review", ReviewChange, "repository-review"),
    *level_paths("/mirror", mirror.MirrorPage, "repository-mirror"),
    *level_paths("/mirror/remove", mirror.RemoveMirror, "repository-mirror-remove"),
    *level_paths("/repositories/new", mirror.NewRepository, "organization-repository-new"),
    *level_paths("/preferences", BilledPreferences, "enterprise-preferences"),
    *level_paths("/preferences", BilledPreferences, "organization-preferences"),
    *level_paths("/preferences/delete", DeleteBilledPreferences, "enterprise-preferences-delete"),
    *level_paths("/preferences/delete", DeleteBilledPreferences, "organization-preferences-delete"),
    *level_paths("/preferences", OwnPreferences, "settings-preferences"),
    *level_paths("/preferences/<int:id>/edit", EditPreference, "settings-preference-edit"),
    *level_paths("/preferences/delete", DeleteOwnPreferences, "settings-preferences-delete"),
    *level_paths("/preferences/export", exchange.BilledExport, "enterprise-preferences-export"),
    *level_paths("/preferences/export", exchange.BilledExport, "organization-preferences-export"),
    *level_paths("/preferences/export", exchange.OwnExport, "settings-preferences-export"),
    *level_paths("/data", my_data.MyData, "settings-data"),
    # The upload form posts here, because only paths that end in /import accept large bodies.
    *level_paths("/data/import", my_data.MyData, "settings-data-import"),
    *level_paths("/data/import/<int:id>", imports.Report, "settings-import-report"),
    *level_paths("/data/export", my_data.Export, "settings-data-export"),
    *level_paths("/data/erase", my_data.Erase, "settings-data-erase"),
    *level_paths("/data/receipts/<int:id>", my_data.Receipt, "settings-data-receipt"),
]
