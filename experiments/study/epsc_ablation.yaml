# @package _global_
hydra:
  sweeper:
    params:
      ablation: v9c,v9c_ema,v9c_ema_pyconv,v9c_ema_pyconv_soft,epsc_yolo
      seed: 0,1,2

weights: ${pretrained_start}

study:
  title: EPSC-YOLO ablation
  reference: v9c
  also_on: [gc10_det]
  source: >-
    The text of EPSC-YOLO (Scientific Reports, 2025, doi:10.1038/s41598-025-91930-z): single runs at
    full size from COCO weights, labelled as validation. The text gives no figure for the blanks.
  published:
    neu_det:
      v9c: {precision: 75.9, recall: 71.2, map50: 75.6, map50_95: 44.9}
      v9c_ema: {precision: 75.3, recall: 73.2}
      epsc_yolo: {precision: 74.5, recall: 74.3, map50: 77.6, map50_95: 50.0}
    gc10_det:
      v9c: {precision: 71.5, recall: 69.9, map50: 70.6, map50_95: 37.5}
      epsc_yolo: {precision: 74.5, recall: 70.1, map50: 73.0, map50_95: 39.9}
