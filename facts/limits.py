"""Stated limits. No Django: the local client and the tool definitions use them too."""

SUBJECT_LENGTH = 100
FACT_LENGTH = 1_000
REASON_LENGTH = 2_000
QUERY_LENGTH = 8_000
APPLIES_TO_PATTERNS = 20
RECALL_PATHS = 200
DEFAULT_BUDGET = 2_000
MAX_BUDGET = 1_000_000
FACTS_PER_REPOSITORY = 50_000
PREFERENCES_PER_USER = 1_000
IMPORT_BYTES = 50 * 1024 * 1024
WAITING_EVIDENCE_SETS = 5
EVIDENCE_SETS = 20
RECALL_IDS = 200
# A repository whose facts take no more than this is told whole in a session's briefing.
WHOLE_STORE_TOKENS = 600
# What `learn` reads and proposes by default, and at most.
LEARNED_COMMITS = 5_000
LEARNED_FACTS = 25
MAX_LEARNED_FACTS = 200
