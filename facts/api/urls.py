from django.urls import path

from facts.api import agents, exchange, facts, imports, preferences, repositories

REPO = "repos/<str:org>/<str:repo>"

urlpatterns = [
    path("recall", agents.Recall.as_view()),
    path("recall/candidates", agents.Candidates.as_view()),
    path("recall/uses", agents.Uses.as_view()),
    path("memories/<int:id>/evidence", agents.MemoryEvidence.as_view()),
    path("memories/<int:id>/votes", agents.Votes.as_view()),
    path("repos", repositories.AllRepositories.as_view()),
    path("repos/lookup", repositories.Lookup.as_view()),
    path("orgs/<str:org>/repos", repositories.OrganizationRepositories.as_view()),
    path(REPO, repositories.OneRepository.as_view()),
    path(f"{REPO}/sync", repositories.Sync.as_view()),
    path(f"{REPO}/webhook", repositories.Webhook.as_view()),
    path(f"{REPO}/webhook/secret", repositories.WebhookSecret.as_view()),
    path(f"{REPO}/review", agents.Review.as_view()),
    path(f"{REPO}/facts", facts.Facts.as_view()),
    path(f"{REPO}/facts/<int:id>", facts.Fact.as_view()),
    path(f"{REPO}/facts/approve", facts.Approval.as_view()),
    path(f"{REPO}/facts/delete", facts.Deletion.as_view()),
    path(f"{REPO}/facts/reject", facts.Rejection.as_view()),
    path(f"{REPO}/facts/rejections", facts.Rejections.as_view()),
    path(f"{REPO}/facts/rejections/<int:id>", facts.Lifting.as_view()),
    path(f"{REPO}/facts/<int:id>/settle", facts.Settling.as_view()),
    path(f"{REPO}/facts/withdraw", facts.Withdrawal.as_view()),
    path("user/preferences", preferences.Preferences.as_view()),
    path("user/preferences/<int:id>", preferences.Preference.as_view()),
    path("user/preferences/<int:id>/restore", preferences.Restoration.as_view()),
    path("orgs/<str:org>/preferences", preferences.BilledPreferences.as_view()),
    path("enterprises/<str:enterprise>/preferences", preferences.BilledPreferences.as_view()),
    path(
        "enterprises/<str:enterprise>/preferences/export",
        exchange.BilledPreferencesExport.as_view(),
    ),
    path("orgs/<str:org>/preferences/export", exchange.BilledPreferencesExport.as_view()),
    path("user/preferences/export", exchange.OwnPreferencesExport.as_view()),
    path(f"{REPO}/facts/export", exchange.FactsExport.as_view()),
    path("user/export", exchange.OwnDataExport.as_view()),
    path("user/data", exchange.OwnData.as_view()),
    path(f"{REPO}/facts/import", imports.FactsImport.as_view()),
    path("user/preferences/import", imports.PreferencesImport.as_view()),
]
