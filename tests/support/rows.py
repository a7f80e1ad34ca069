"""The papers' rows, built the way a run builds them."""

from functools import cache

from defect_lab.runs.building import build_detector
from defect_lab.studies.composition import Composer

EFC_ROWS = ["v7", "v7_ff", "v7_sca", "v7_bi", "v7_ff_sca", "v7_ff_bi", "v7_sca_bi", "efc_yolo"]
EPSC_ROWS = ["v9c", "v9c_ema", "v9c_ema_pyconv", "v9c_ema_pyconv_soft", "epsc_yolo"]


@cache
def config_of(*overrides):
    return Composer(overrides).config


def detector_of(*overrides, classes=6, seed=0):
    config = config_of(*overrides)
    return build_detector(config.network, classes, config.recipe.image_size, seed)
