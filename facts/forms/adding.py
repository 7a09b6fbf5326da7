"""The form that adds a fact by hand."""

import json
from typing import Any

from django import forms

from facts import limits
from facts.citations.parsing import MAX_ATTESTATION, MAX_PATH, MAX_TEXT
from facts.forms.memories import text_area
from facts.forms.refs import CODE_INPUT_ATTRS
from policies.forms.patterns import PatternsField


class WordingForm(forms.Form):
    subject = forms.CharField(
        max_length=limits.SUBJECT_LENGTH, help_text="A narrow topic, such as API version."
    )
    fact = forms.CharField(label="Sentence", widget=text_area(3, limits.FACT_LENGTH))
    reason = forms.CharField(
        label="Reason (optional)", required=False, widget=text_area(2, limits.REASON_LENGTH)
    )
    applies_to = PatternsField(
        label="Applies to (optional)",
        required=False,
        help_text="Patterns such as /billing/**, one a line. Empty means the whole repository.",
    )
    always = forms.BooleanField(label="It matters in every task", required=False)


class AssertionForm(forms.Form):
    """The evidence that is not a range of lines."""

    where = forms.CharField(
        label="Path or glob",
        required=False,
        max_length=MAX_PATH,
        widget=forms.TextInput({**CODE_INPUT_ATTRS, "placeholder": "uv.lock or tests/**"}),
    )
    text = forms.CharField(
        label="Literal text in them (optional)",
        required=False,
        strip=False,
        max_length=MAX_TEXT,
        widget=forms.TextInput(CODE_INPUT_ATTRS),
    )
    exists = forms.ChoiceField(
        label="Claim", required=False, choices=[("", "Is absent"), ("yes", "Is present")]
    )
    attested = forms.CharField(
        label="Or, if no code shows it: who says so",
        required=False,
        max_length=MAX_ATTESTATION,
        help_text="Such as “Agreed by the maintainers.” Agents are told it as a person's word.",
    )

    def citations(self) -> list[str]:
        """What was filled in, each as the JSON of a citation."""
        given: dict[str, Any] = self.cleaned_data
        found: list[dict[str, Any]] = []
        if given["attested"]:
            found.append({"attested": given["attested"]})
        if given["where"] or given["text"]:
            where = {"path": given["where"] or "**", "text": given["text"] or None}
            found.append(where | {"exists": bool(given["exists"])})
        return list(map(json.dumps, found))
