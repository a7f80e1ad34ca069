# @package _global_
hydra:
  sweeper:
    params:
      ablation: v7,v7_ff,v7_sca,v7_bi,v7_ff_sca,v7_ff_bi,v7_sca_bi,efc_yolo
      seed: 0,1,2

study:
  title: EFC-YOLO ablation
  reference: v7
  source: >-
    Table 1 of EFC-YOLO (Sensors 23, 7619, 2023): single runs at full size, on a split that the
    paper does not state, with FPS from its own hardware.
  published:
    neu_det:
      v7: {map50: 81.36, gflops: 105.2, params_m: 37.22, fps: 76.3}
      v7_ff: {map50: 84.39, gflops: 39.1, params_m: 31.74, fps: 87.3}
      v7_sca: {map50: 83.94, gflops: 105.3, params_m: 37.34, fps: 62.8}
      v7_bi: {map50: 83.39, gflops: 105.6, params_m: 37.35, fps: 83.8}
      v7_ff_sca: {map50: 84.94, gflops: 39.1, params_m: 31.82, fps: 68.3}
      v7_ff_bi: {map50: 84.41, gflops: 39.1, params_m: 31.78, fps: 90.5}
      v7_sca_bi: {map50: 83.13, gflops: 105.7, params_m: 37.47, fps: 58.8}
      efc_yolo: {map50: 85.86, gflops: 39.2, params_m: 31.89, fps: 73.4}
