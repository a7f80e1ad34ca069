# @package _global_
hydra:
  sweeper:
    params:
      ablation: v4m_mish,v5m,v7,v8m,efc_yolo
      seed: 0,1,2

study:
  title: EFC-YOLO against other detectors
  reference: v7
  source: >-
    Table 2 of EFC-YOLO (Sensors 23, 7619, 2023): single runs at full size, on a split that the
    paper does not state. Its parameter counts for YOLOv7 and EFC-YOLO are in units of 2^20.
  published:
    neu_det:
      v4m_mish: {map50: 80.36, gflops: 53.4, params_m: 24.4, fps: 55.2}
      v5m: {map50: 78.44, gflops: 48.3, params_m: 20.9, fps: 60.7}
      v7: {map50: 81.36, gflops: 105.2, params_m: 35.5, fps: 76.3}
      v8m: {map50: 80.11, gflops: 78.7, params_m: 28.5, fps: 82.8}
      efc_yolo: {map50: 85.86, gflops: 39.2, params_m: 30.4, fps: 73.4}
  quoted:
    neu_det:
      LFF-YOLO: {map50: 79.23, gflops: 6.85, params_m: 60.51, fps: 63.3}
      MSFT-YOLO: {map50: 75.2, params_m: 90.8, fps: 29.1}
      YOLO-V3-based model: {map50: 72.2, fps: 64.5}
      RDD-YOLO: {map50: 81.1, fps: 57.8}
