"""Labels and help texts of the policy settings. A missing one is taken from the model field."""

from typing import Any

from policies.vocabulary import Kind, Mode, Review, Role, Surface

LABELS = {
    "memory": "Memory",
    "retention_days": "Retention",
    "kinds": "Kinds of memory",
    "surfaces": "Surfaces",
    "excluded_paths": "Content exclusion",
    "review": "Review of new facts",
    "base_role": "Base role",
    "billing_entity": "Billing entity",
    "upload_sessions": "Save my agents' summaries as checkpoints",
    "index": "Index the code for search",
}
HELP = {
    "memory": "Whether agents may store and recall. Switching off deletes nothing at once, but "
    "the expiry clock runs on.",
    "retention_days": "A memory that no agent has used for this many days is deleted. The "
    "shortest retention of any level applies.",
    "kinds": "What agents may remember. A kind must be allowed at every level.",
    "surfaces": "Which agents may use memory. A surface must be allowed at every level.",
    "excluded_paths": "Facts that cite these paths are not stored, recalled or exported. This "
    "limits the portal only: an agent can still read these files by itself.",
    "review": "Which new facts wait for an admin before agents get them. The strictest setting "
    "applies.",
    "base_role": "The role that every member has on every repository, except those whose roles "
    "follow the git host.",
    "billing_entity": "The organization that provides your seat. Its owners can export and delete "
    "the preferences stored under it, and only those are recalled.",
    "upload_sessions": "When an agent compacts its context, its hook uploads the summary, with "
    "secrets redacted. Transcripts never leave your machine.",
    "index": "Lets readers and their agents search the default branch by meaning and keyword. "
    "Switching it off deletes the index.",
}
USER_HELP = {
    "memory": "Whether agents that act for you may store and recall. Switching off deletes "
    "nothing at once, but the expiry clock runs on.",
    "kinds": "What your agents may remember, of the kinds that your organizations allow.",
}
MODES: dict[str, dict[str, str]] = {
    "enterprise": {
        Mode.DELEGATE: "Memory is off in an organization until its owner switches it on.",
        Mode.ENABLED: "On in every organization, and locked. Each user can still opt out.",
        Mode.DISABLED: "Off in every organization, and locked.",
    },
    "organization": {
        Mode.ENABLED: "Members' agents store and recall. Each user can still opt out.",
        Mode.DISABLED: "No agent stores or recalls, and no user can opt in.",
    },
    "repository": {
        Mode.ENABLED: "Agents use this repository's facts, where the organization allows it.",
        Mode.DISABLED: "No agent stores or recalls its facts. Preferences are not affected.",
    },
    "user": {
        Mode.ENABLED: "Your agents store and recall, where your organizations allow it.",
        Mode.READ_ONLY: "Your agents recall, and store nothing.",
        Mode.DISABLED: "You opt out: your agents neither store nor recall.",
    },
}
CHOICES: dict[str, str] = {
    Kind.FACTS: "What agents learn about a repository, with citations. Shared with its readers.",
    Kind.PREFERENCES: "How one person likes to work. Follows them across repositories.",
    Kind.SESSIONS: "Checkpoints from which an agent resumes. Private to their user.",
    Surface.CLI: "An agent that a person drives.",
    Surface.CLOUD_AGENT: "An agent that works on a task by itself, for whoever started it.",
    Surface.CODE_REVIEW: "Uses facts only, never preferences.",
    Review.RISKY: "Text that reads like an attempt to steer an agent is held.",
}
ROLES: dict[str, str] = {
    Role.OWNER: "sets policy, manages members and administers everything below",
    Role.AUDITOR: "reads policy and the audit log, and sees no memory text",
    Role.MEMBER: "holds a seat, and has the base role on repositories",
    Role.ADMIN: "reviews, edits and deletes facts, and manages the repository",
    Role.WRITE: "stores and votes on facts",
    Role.READ: "lists and recalls facts",
}
VALUES: dict[str, dict[str, Any]] = {
    "memory": dict(Mode.choices),
    "kinds": dict(Kind.choices),
    "surfaces": dict(Surface.choices),
    "review": dict(Review.choices),
}


def display_values(setting: str, value: object) -> list[str]:
    """A value of a setting, as one phrase for each of its parts."""
    if isinstance(value, list):
        return [str(VALUES.get(setting, {}).get(part, part)) for part in value]
    if value is None:
        return ["Not set"]
    if isinstance(value, bool):
        return ["On" if value else "Off"]
    if setting == "retention_days":
        return [f"{value} day{'' if value == 1 else 's'}"]
    return [str(VALUES.get(setting, {}).get(str(value), str(value).capitalize()))]
