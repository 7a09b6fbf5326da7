"""Ties stored evidence to a fact's wording and to its whole list of places. No set is deleted."""

from collections import Counter
from difflib import SequenceMatcher
from posixpath import basename
from typing import Any

from django.db import migrations, models
from django.db.models import Count, Q

MOST_PLACES = 20


def places(items: list[Any]) -> Counter[str]:
    return Counter(str(item.get("assertion") or item["path"]) for item in items)


def has_words(items: list[Any]) -> bool:
    return any("attested" in item.get("assertion", ()) for item in items)


def for_older_wordings(fact: Any, sets: list[Any]) -> list[Any]:
    """The sets from before the last rewording, but for the one that its editor saw verified."""
    edits = fact.revisions.exclude(fact=fact.fact).order_by("-edited_at")
    if (edit := edits.first()) is None:
        return []
    older = [one for one in sets if one.created_at < edit.edited_at and not has_words(one.items)]
    if not older or fact.state in ("changed", "missing"):
        return older
    if fact.state == "verified" and fact.held_by in [one.pk for one in sets]:
        return [one for one in older if one.pk != fact.held_by]
    # Without a finding, the newest set stays unless someone has confirmed the new wording.
    return older if len(older) < len(sets) else older[1:]


def that_lost_places(sets: list[Any]) -> list[Any]:
    """The sets that cite only some of the places that an earlier one saw in the same commit.

    In another commit the rest may have been gone. Such a set counts only where that is so.
    """
    return [
        one
        for at, one in enumerate(sets)
        for earlier in sets[at + 1 :]
        if one.commit == earlier.commit and places(one.items) < places(earlier.items)
    ]


def may_be_same(item: Any, other: Any) -> bool:
    """Whether two items may be one place, before and after an edit or a move."""
    if "assertion" in item or "assertion" in other:
        return bool(item.get("assertion") == other.get("assertion"))
    if not (item["start"] and other["start"]):
        return bool(basename(item["path"]) == basename(other["path"]))
    text, other_text = ("\n".join(one["lines"]) for one in (item, other))
    # The first four characters of each side are the hash of the line next to the cited ones.
    ours, theirs = ([side[:4] for side in one["context"].split(".")[:2]] for one in (item, other))
    return (
        SequenceMatcher(None, text, other_text).ratio() > 0.8
        or (item["path"], item["start"]) == (other["path"], other["start"])
        or any(one and one == its for one, its in zip(ours, theirs, strict=True))
    )


def all_places(sets: list[Any]) -> list[Any]:
    """The items of the widest set, and the newest item for each place that only others cite."""
    items = list(max(sets, key=lambda one: len(one.items)).items)
    for one in sets:
        items += [new for new in one.items if not any(may_be_same(new, old) for old in items)]
    return items[:MOST_PLACES]


def citation(item: Any) -> Any:
    return {name: item[name] for name in ("path", "start", "end")} | item.get("assertion", {})


def tie_evidence(apps: Any, schema_editor: Any) -> None:
    facts = apps.get_model("facts", "Memory").objects.using(schema_editor.connection.alias)
    counted = facts.filter(kind="fact").annotate(sets=Count("evidence_sets"))
    for id in list(counted.filter(Q(sets__gt=1) | Q(revision__gt=1)).values_list("pk", flat=True)):
        fact = facts.get(pk=id)
        sets = list(fact.evidence_sets.order_by("-pk"))
        outdated = for_older_wordings(fact, sets)
        outdated += that_lost_places([one for one in sets if one not in outdated])
        if outdated:
            fact.evidence_sets.filter(pk__in=[one.pk for one in outdated]).update(status="outdated")
            facts.filter(pk=id).update(state_key="")
        # Words that an admin approved, and lines that no agent may be shown, are never combined.
        current = [one for one in sets if one not in outdated and not has_words(one.items)]
        if not (current := [one for one in current if one.is_quotable]):
            continue
        items = all_places(current)
        if all(len(one.items) < len(items) for one in current):
            # Where one of these places is gone, the narrower sets still count.
            names = ("commit", "captured_by", "author_id", "token_id", "session")
            origin = {name: getattr(current[0], name) for name in names}
            fact.evidence_sets.create(items=items, **origin)
        if len(items) > len(fact.citations) and not any("attested" in c for c in fact.citations):
            facts.filter(pk=id).update(citations=list(map(citation, items)), state_key="")


class Migration(migrations.Migration):
    dependencies = [("facts", "0008_exposures")]
    operations = [
        migrations.AddField(
            model_name="evidenceset",
            name="status",
            field=models.CharField(
                choices=[("current", "Current"), ("waiting", "Waiting"), ("outdated", "Outdated")],
                db_default="current",
                default="current",
                max_length=8,
            ),
        ),
        migrations.AddField(
            model_name="evidenceset",
            name="list_number",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddIndex(
            model_name="evidenceset",
            index=models.Index(
                condition=Q(status="waiting"), fields=["memory"], name="facts_waiting_evidence"
            ),
        ),
        migrations.RunPython(tie_evidence, migrations.RunPython.noop),
    ]
