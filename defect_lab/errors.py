"""Errors as users see them: one message, and no traceback."""

import errno

from defect_lab.text import redact

LESS_MEMORY = "Lower trainer.jobs, recipe.batch_size or recipe.image_size."
_LONGEST_REASON = 600


class UserError(Exception):
    """A problem that the user can fix. The message names the cause and the fix."""


class UnreadableImage(UserError):
    """The message says why."""


def explain(error: BaseException) -> str:
    """One line for any error, without secrets."""
    while error.__cause__ and not isinstance(error, UserError):
        error = error.__cause__
    if isinstance(error, UserError):
        return redact(str(error))
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        where = f" while writing {error.filename}" if error.filename else ""
        return (
            f"The disk ran full{where}. Earlier checkpoints and results are intact: "
            "free some space and run the same command again."
        )
    text = " ".join(str(error).split())[:_LONGEST_REASON]
    if isinstance(error, MemoryError) or "out of memory" in text or "allocate memory" in text:
        return f"Out of memory. {LESS_MEMORY}"
    return redact(f"{type(error).__name__}: {text}")
