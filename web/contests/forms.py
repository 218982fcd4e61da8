from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, QuerySet
from django.http import QueryDict
from django.utils import timezone

from accounts.models import Project, Role, User
from batches.models import Batch, Intake
from batches.queries import batches_of
from batches.states import CURRENT

LONGEST = timedelta(days=365)


def live_batches(project: Project) -> QuerySet[Batch]:
    live = Intake.objects.filter(CURRENT, batch=OuterRef("pk"))
    return batches_of(project).filter(Exists(live))


def builders_of(project: Project) -> QuerySet[User]:
    held = project.memberships.filter(role=Role.BUILDER).values("user")
    return User.objects.filter(pk__in=held, is_active=True).order_by("username")


class BatchField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, batch: Batch) -> str:
        return f"{batch.name} (rubric version {batch.rubric.number})"


class ContestForm(forms.Form):
    batch = BatchField(None, to_field_name="public_id", empty_label=None)
    name = forms.CharField(max_length=100, help_text="Builders see it.")
    seats = forms.IntegerField(min_value=1, max_value=5, help_text="The most that a panel has.")
    closes_at = forms.DateTimeField(
        label="Deadline, UTC",
        widget=forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
    )
    attempts = forms.IntegerField(
        label="Attempts per builder",
        min_value=1,
        max_value=100,
        initial=3,
        help_text="Each scores one version on ranking gold.",
    )
    seats_per_builder = forms.IntegerField(
        label="Seats per outside builder", min_value=1, max_value=5, initial=1
    )
    run_hours = forms.IntegerField(
        label="Hours for a run",
        min_value=1,
        max_value=24 * 30,
        initial=24,
        help_text="On ranking gold, and again on sealed gold.",
    )
    who = forms.ChoiceField(
        label="Who may enter",
        choices=[("all", "Every builder of this project"), ("invited", "Only those invited")],
        initial="all",
        widget=forms.RadioSelect,
    )
    invited = forms.ModelMultipleChoiceField(
        User.objects.none(),
        to_field_name="public_id",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    admits_new_versions = forms.BooleanField(
        label="Admit versions registered later",
        required=False,
        initial=True,
        help_text="Gold that seats have judged live then ranks, and cannot certify.",
    )

    def __init__(self, data: QueryDict | None, *, project: Project, first: Batch) -> None:
        initial = {
            "batch": first,
            "seats": first.rubric.definition.seats,
            "closes_at": timezone.now() + timedelta(days=7),
        }
        super().__init__(data, initial=initial, label_suffix="")
        choices = {"batch": live_batches(project), "invited": builders_of(project)}
        for name, queryset in choices.items():
            field = self.fields[name]
            assert isinstance(field, forms.ModelChoiceField)
            field.queryset = queryset

    def clean_closes_at(self) -> datetime:
        closes_at: datetime = self.cleaned_data["closes_at"]
        if not timezone.now() < closes_at <= timezone.now() + LONGEST:
            raise forms.ValidationError("Choose a deadline in the future, and within a year.")
        return closes_at

    def clean(self) -> None:
        if self.cleaned_data.get("who") == "all" and self.cleaned_data.get("invited"):
            self.add_error("who", "Builders are ticked below. Admit only them, or untick them.")

    @property
    def terms(self) -> dict[str, Any]:
        """As `open_contest` takes them."""
        given = self.cleaned_data
        same = "name", "seats", "closes_at", "attempts", "seats_per_builder", "admits_new_versions"
        return {name: given[name] for name in same} | {
            "run_within": timedelta(hours=given["run_hours"]),
            "invited": given["invited"] if given["who"] == "invited" else None,
        }
