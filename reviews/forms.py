from collections.abc import Iterable
from typing import Any

from django import forms

from rubrics.answers import Answer, Failure
from rubrics.schema import Rubric

VERDICTS = [("keep", "Keep"), ("rework", "Rework"), ("reject", "Reject")]


class VerdictForm(forms.Form):
    verdict = forms.ChoiceField(choices=VERDICTS, widget=forms.RadioSelect)
    tags = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)

    def __init__(self, data: Any, *, rubric: Rubric) -> None:
        super().__init__(data)
        self.fields["tags"].choices = [(t.id, t.id) for t in rubric.tags]  # type: ignore[attr-defined]


class FailureForm(forms.Form):
    reason = forms.ChoiceField()
    start_s = forms.FloatField(required=False, min_value=0, max_value=1e6, label="Start (s)")
    end_s = forms.FloatField(required=False, min_value=0, max_value=1e6, label="End (s)")
    note = forms.CharField(required=False, max_length=10_000)

    def __init__(self, *, rubric: Rubric, **options: Any) -> None:
        super().__init__(**options)
        self.rubric = rubric
        choices = [("", "No failure"), *((r.id, r.label) for r in rubric.reasons)]
        self.fields["reason"].choices = choices  # type: ignore[attr-defined]

    def clean(self) -> None:
        start, end = self.cleaned_data.get("start_s"), self.cleaned_data.get("end_s")
        if start is not None and end is not None and end < start:
            self.add_error("end_s", "The end comes before the start.")

    def failure(self) -> Failure:
        reason = self.rubric.reason(self.cleaned_data["reason"])
        assert reason is not None
        return Failure(**self.cleaned_data, severity=reason.severity)


FailureForms = forms.formset_factory(FailureForm, extra=3, max_num=200, validate_max=True)


def answer_from(verdict: VerdictForm, failures: Iterable[FailureForm]) -> Answer:
    marked = [form.failure() for form in failures if form.has_changed()]
    return Answer(**verdict.cleaned_data, failures=tuple(marked))
