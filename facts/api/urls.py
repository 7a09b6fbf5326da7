from django.urls import path
from django.views import View

from facts.api import agents, exchange, facts, imports, learning, preferences, repositories

REPO = "repos/<str:org>/<str:repo>"
ORG, ENTERPRISE = "orgs/<str:org>", "enterprises/<str:enterprise>"

ROUTES: dict[str, tuple[str, type[View]]] = {
    "recall": ("recall", agents.Recall),
    "recall-candidates": ("recall/candidates", agents.Candidates),
    "recall-uses": ("recall/uses", agents.Uses),
    "memory-evidence": ("memories/<int:id>/evidence", agents.MemoryEvidence),
    "memory-votes": ("memories/<int:id>/votes", agents.Votes),
    "repositories": ("repos", repositories.AllRepositories),
    "repository-lookup": ("repos/lookup", repositories.Lookup),
    "organization-repositories": (f"{ORG}/repos", repositories.OrganizationRepositories),
    "repository": (REPO, repositories.OneRepository),
    "repository-sync": (f"{REPO}/sync", repositories.Sync),
    "repository-webhook": (f"{REPO}/webhook", repositories.Webhook),
    "repository-webhook-secret": (f"{REPO}/webhook/secret", repositories.WebhookSecret),
    "repository-review": (f"{REPO}/review", agents.Review),
    "repository-facts": (f"{REPO}/facts", facts.Facts),
    "repository-fact": (f"{REPO}/facts/<int:id>", facts.Fact),
    "facts-approve": (f"{REPO}/facts/approve", facts.Approval),
    "facts-delete": (f"{REPO}/facts/delete", facts.Deletion),
    "facts-learn": (f"{REPO}/facts/learn", learning.Proposals),
    "facts-reject": (f"{REPO}/facts/reject", facts.Rejection),
    "rejections": (f"{REPO}/facts/rejections", facts.Rejections),
    "rejection": (f"{REPO}/facts/rejections/<int:id>", facts.Lifting),
    "fact-settle": (f"{REPO}/facts/<int:id>/settle", facts.NearMatch),
    "facts-withdraw": (f"{REPO}/facts/withdraw", facts.Withdrawal),
    "user-preferences": ("user/preferences", preferences.Preferences),
    "user-preference": ("user/preferences/<int:id>", preferences.Preference),
    "user-preference-restore": ("user/preferences/<int:id>/restore", preferences.Restoration),
    "organization-preferences": (f"{ORG}/preferences", preferences.BilledPreferences),
    "enterprise-preferences": (f"{ENTERPRISE}/preferences", preferences.BilledPreferences),
    "enterprise-preferences-export": (
        f"{ENTERPRISE}/preferences/export",
        exchange.BilledPreferencesExport,
    ),
    "organization-preferences-export": (
        f"{ORG}/preferences/export",
        exchange.BilledPreferencesExport,
    ),
    "user-preferences-export": ("user/preferences/export", exchange.OwnPreferencesExport),
    "facts-export": (f"{REPO}/facts/export", exchange.FactsExport),
    "user-export": ("user/export", exchange.OwnDataExport),
    "user-data": ("user/data", exchange.OwnData),
    "facts-import": (f"{REPO}/facts/import", imports.FactsImport),
    "user-preferences-import": ("user/preferences/import", imports.PreferencesImport),
}

urlpatterns = [path(route, view.as_view(), name=name) for name, (route, view) in ROUTES.items()]
