"""An operating point as a table and in sentences, for the terminal, reports and model cards."""

from collections.abc import Iterator

from defect_lab.evaluation.operating_point import ClassPoint, Errors, OperatingPoint, Rate
from defect_lab.text import count_of


def point_table(point: OperatingPoint) -> tuple[list[str], list[list[str]]]:
    """Headers and lines, for the test part."""

    def line(name: str, threshold: str, errors: Errors) -> list[str]:
        alarms = errors.false_alarms
        rejects = [_share(errors.false_rejects)] * has_clean_images
        per_image = f"{alarms.value:.2f} (≤ {alarms.at_most:.2f})"
        return [name, threshold, _share(errors.missed), per_image, *rejects]

    has_clean_images = point.test.false_rejects is not None
    headers = ["Class", "Threshold", "Missed defects", "False alarms per image"]
    lines = [line(name, f"{own.threshold:.3f}", own.test) for name, own in point.classes.items()]
    lines.append(line("All classes", "", point.test))
    return headers + ["False rejects"] * has_clean_images, lines


def point_sentences(point: OperatingPoint) -> Iterator[str]:
    target = point.goal.max_miss_rate
    aim = "the best F1" if target is None else f"a miss rate of at most {100 * target:g}%"
    yield (
        f"Each class's threshold was chosen on validation, for {aim}. The table counts the test "
        f"part. Each figure after ≤ is an upper bound at {100 * point.goal.confidence:g}% "
        "confidence. A defect is found by a box of its class with an IoU of 0.5 or more."
    )
    for name, own in point.classes.items():
        if words := " ".join(filter(None, (_on_validation(own), _on_test(own, target)))):
            yield f"{name}: {words}"
    if point.test.false_rejects is None:
        yield "The test part has no defect-free image, so false rejects are unknown."


def _on_validation(point: ClassPoint) -> str:
    missed, lowest = _share(point.val.missed), "The threshold is set to miss the fewest."
    count = point.images_needed
    needed = f"about {count_of(count, 'image')}" if count else "no count of images"
    return {
        "shown": f"validation shows that the target holds: it missed {missed}.",
        "too_few": (
            f"the data are too few to show the target. Validation missed {missed}, and at that "
            f"rate {needed} with this class would show it. {lowest}"
        ),
        "unreachable": (
            f"the target cannot be reached. At any threshold, validation misses {missed}. {lowest}"
        ),
        "no_defects": "validation has no such defect, so its threshold is only a default.",
        "never_found": "no threshold finds any on validation, so its own is only a default.",
    }.get(point.outcome, "")


def _on_test(point: ClassPoint, target: float | None) -> str:
    missed = point.test.missed
    if target is None or missed is None or point.outcome not in ("shown", "too_few"):
        return ""
    if missed.value > target:
        return "The test part misses more than the target."
    return "The test part shows that the target holds." * (missed.at_most <= target)


def _share(rate: Rate | None) -> str:
    if rate is None:
        return "–"
    return f"{rate.count} of {rate.among}, {rate.value:.1%} (≤ {rate.at_most:.1%})"
