from typing import Any

from django import forms
from pydantic import ValidationError

from rubrics.check_ids import CheckId
from rubrics.measuring import Tuning
from rubrics.retuning import retuned
from rubrics.schema import Rubric
from rubrics.thresholds import THRESHOLDS

CHOICES = ("threshold", "note", "silent", "default")


class TuningForm(forms.Form):
    """What one check should do on one stream, or with no stream on all."""

    choice = forms.ChoiceField(
        choices=[(one, one) for one in CHOICES],
        error_messages=dict.fromkeys(["required", "invalid_choice"], "Choose what it should do."),
    )
    stream = forms.CharField(required=False, max_length=1000)
    threshold = forms.CharField(required=False, max_length=100)

    def __init__(self, data: dict[str, str], *, check: CheckId, rubric: Rubric) -> None:
        super().__init__(data)
        self.check, self.rubric = check, rubric
        self.tuning: Tuning | None = None
        self.draft = rubric

    def clean(self) -> dict[str, Any]:
        if not self.errors:
            stream = self.cleaned_data["stream"] or None
            self.tuning = self._tuning(self.cleaned_data["choice"], stream)
            try:
                self.draft = retuned(self.rubric, self.check, stream, self.tuning)
            except ValidationError:
                raise forms.ValidationError(
                    "The rubric has as much tuning as it can hold."
                ) from None
        return self.cleaned_data

    def _tuning(self, choice: str, stream: str | None) -> Tuning | None:
        if choice == "default":
            return None
        said = {choice: self.cleaned_data[choice]} if choice == "threshold" else {"level": choice}
        try:
            return Tuning.model_validate({"check": self.check, "stream": stream, **said})
        except ValidationError:
            threshold = THRESHOLDS.get(self.check)
            raise forms.ValidationError(
                f"Give a number above 0, such as 1.5, for the {threshold.means}."
                if threshold
                else f"{self.check} has no threshold. Make it a note, or silence it."
            ) from None
