"""Versions that builders declare and the server runs, on the customer's models and money."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.db import transaction
from pydantic import BaseModel, Field, ValidationError

from accounts.actions import tell
from accounts.models import Project, User
from evaluators.builtin.base import code_of
from evaluators.calls.errors import CannotCall
from evaluators.calls.model import Price
from evaluators.connections.providers import allowed_providers
from evaluators.declaring.declarations import BadDeclaration, declared
from evaluators.kinds import WATCHERS
from evaluators.models import EvaluatorVersion
from evaluators.queries import ensure_installed, has_spending_limit, runnable_now
from evaluators.remote import ensure_few_enough, owned_digest
from evaluators.watchers.prompt_checks import stored_fault
from inputs.errors import Conflict
from rubrics.queries import rubric_in_use


class OpenModel(BaseModel):
    """All that a builder is told of a connection."""

    name: str
    api: str = Field(description="openai or anthropic, which take different settings.")
    price: Price | None = Field(description="Until it has one, no submitted version runs on it.")


def open_models(project: Project) -> list[OpenModel]:
    allowed = allowed_providers()
    return [
        OpenModel(name=one.model, api=provider.api, price=one.price)
        for one in project.connections.filter(for_builders=True).order_by("model")
        if (provider := allowed.get(one.provider)) and provider.offers(one.model)
    ]


@transaction.atomic
def submit(fields: Mapping[str, Any], *, project: Project, actor: User) -> EvaluatorVersion:
    """Find or make this builder's version of these settings. Raises `BadDeclaration`."""
    evaluator = declared(fields, project, submitted=True)
    if (rubric := rubric_in_use(project)) and (faults := evaluator.objections(rubric.definition)):
        raise BadDeclaration(*(("kind", why) for why in faults))
    project.lock()
    setup = evaluator.model_dump(mode="json", exclude={"name"})
    version, created = _store(project, actor, evaluator.name, evaluator.settings(), setup)
    if created:
        ensure_few_enough(project, actor)
    return version


def successor_of(version: EvaluatorVersion) -> EvaluatorVersion | None:
    """The same declaration under today's code. If that refuses it, its builder is told."""
    project, builder, name = version.project, version.builder, version.name
    with suppress(KeyError, ValidationError):
        evaluator = WATCHERS[version.kind].model_validate({**(version.setup or {}), "name": name})
        if not stored_fault(evaluator):
            return _store(project, builder, name, version.settings, version.setup)[0]
    text = f"Since an upgrade, the server cannot run {name}. Submit it again."
    tell(project, text, kind="outdated", key=version.digest, builder=builder)
    return None


def ensure_can_run(version: EvaluatorVersion) -> None:
    """Refuse work that would only be held. The words name no provider, address or key."""
    ensure_installed(version)
    if not has_spending_limit(version.project_id):
        raise Conflict(
            "no_spending_limit",
            "Submitted versions run only under a spending limit. Ask the customer to set one.",
        )
    try:
        found = runnable_now(version)
    except CannotCall:
        found = None
    if found is None or any(model.price is None for model in found[0].models()):
        raise Conflict(
            "model_unavailable",
            "One of this version's models is not open to builders, has no price, or needs its "
            "key again. Tell the customer.",
        )


def _store(
    project: Project, builder: User, name: str, settings: dict[str, Any], setup: object
) -> tuple[EvaluatorVersion, bool]:
    kind = settings["kind"]
    fixed = {"code": code_of(WATCHERS[kind], settings), "settings": settings, "submitted": True}
    own = {"name": name, "kind": kind, "builder": builder, "weights": {}, "setup": setup}
    return project.versions.get_or_create(
        digest=owned_digest(fixed, project, builder), defaults=fixed | own
    )
