"""The base of every typed group of settings, and the value ranges that they share."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from defect_lab.errors import UserError

Fraction = Annotated[float, Field(ge=0, le=1)]
RuntimeName = Literal["onnxruntime", "openvino"]
Annotate = Literal["defective", "all", "none"]


class Settings(BaseModel):
    """Immutable, with no unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, values: Any, key: str = "") -> Self:
        """Validates a user's `values`, which stand under `key` in the config."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(str(part) for part in (key, *problem["loc"]) if part != "")
            reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
            limits = problem.get("ctx", {})
            if limits.get("lt", limits.get("le")) == 1 or str(problem["input"]).endswith("%"):
                reason += ". Shares are fractions, such as 0.05 for 5%"
            shown = "" if isinstance(problem["input"], dict) else f"={problem['input']!r}"
            raise UserError(f"{where}{shown} is not valid: {reason}.") from None
