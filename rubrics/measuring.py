"""What a rubric tells the checks about the rig."""

from typing import Any, Self

from pydantic import Field, model_validator

from inputs.documents import FieldError
from rubrics.check_ids import CheckId
from rubrics.fields import Part


class CheckSettings(Part):
    streams: dict[str, str] = Field({}, description="Roles that override the inferred ones.")
    joint_limits: dict[str, tuple[float, float]] = {}
    least_px: int | None = Field(
        None, gt=0, description="The shortest side that a picture may have."
    )
    reference: dict[str, Any] | None = Field(None, description="What is usual, frozen.")

    @model_validator(mode="after")
    def _limits_are_in_order(self) -> Self:
        for joint, (low, high) in self.joint_limits.items():
            if low >= high:
                raise FieldError("give the lower limit first.", "joint_limits", joint)
        return self

    def lack(self, check: CheckId) -> str | None:
        """Why this check could never flag an episode under these settings."""
        if check in ("rough_motion", "outlier"):
            return "makes notes, never flags, so it cannot be a gate"
        if check == "length_outlier" and not self.reference:
            return "needs checks.reference, since no gate may depend on the rest of a live batch"
        if check == "joint_limit" and not self.joint_limits:
            return "needs checks.joint_limits or checks.urdf"
        return None
