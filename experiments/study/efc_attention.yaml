# @package _global_
hydra:
  sweeper:
    params:
      ablation: v7_ff_bi,efc_ca,efc_eca,efc_simam,efc_cbam,efc_gam,efc_weighted,efc_yolo
      seed: 0,1,2

study:
  title: EFC-YOLO's attention modules
  reference: efc_yolo
  source: >-
    Table 3 of EFC-YOLO (Sensors 23, 7619, 2023), and Table 1 for the row without attention: single
    runs at full size, on a split that the paper does not state. Table 3's parameter counts are left
    out, since they mix units and hold misprints.
  published:
    neu_det:
      v7_ff_bi: {map50: 84.41, gflops: 39.1, fps: 90.5}
      efc_ca: {map50: 84.83, gflops: 39.2, fps: 62.4}
      efc_eca: {map50: 84.27, gflops: 39.1, fps: 79.5}
      efc_simam: {map50: 84.66, gflops: 39.1, fps: 65.8}
      efc_cbam: {map50: 84.73, gflops: 39.2, fps: 63.8}
      efc_gam: {map50: 84.02, gflops: 39.5, fps: 66.3}
      efc_yolo: {map50: 85.86, gflops: 39.2, fps: 73.4}
