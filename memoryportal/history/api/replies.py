"""The replies that add to a session or a checkpoint, and the lists."""

from rest_framework import serializers as s

from facts.presenting import Reply
from memoryportal.history.presenting import SessionCheckpointSerializer, SessionSerializer
from memoryportal.history.resume_prompt import FILE_HEADINGS
from policies.api.base import list_of


class SavedCheckpointSerializer(SessionCheckpointSerializer):
    session = s.CharField()
    outcome = s.ChoiceField(["created", "known"])
    detail = s.CharField()


class ResumedSerializer(SessionSerializer):
    text = s.CharField(help_text="What goes into the prompt. It fits the budget.")
    tokens = s.IntegerField(help_text="An estimate: UTF-8 bytes / 3.")
    truncated = s.BooleanField()
    checkpoint = SessionCheckpointSerializer(allow_null=True)
    files = s.DictField(child=s.ChoiceField(list(FILE_HEADINGS)), help_text="States by path.")
    changed_files = s.ListField(child=s.CharField(), help_text="Those changed or missing.")
    commit = s.CharField(allow_null=True, help_text="The mirror's commit that was compared.")


class SessionCountSerializer(Reply):
    user = s.CharField(source="user__username")
    count = s.IntegerField()
    last_used_at = s.DateTimeField(source="last_used")


SESSIONS = list_of(SessionSerializer)
COUNTS = list_of(SessionCountSerializer)
