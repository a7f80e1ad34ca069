# @package _global_
defaults:
  # One image size and one schedule for all families.
  - override /recipe/for_model: null

hydra:
  sweeper:
    params:
      ablation: v3,v5s,v6s,v8s,gold_s,v9c,v10s,epsc_yolo
      seed: 0,1,2

weights: ${pretrained_start}

notes:
  sizes: EPSC-YOLO names no sizes for its rivals. These rows use size S where a family has sizes.

study:
  title: EPSC-YOLO against other detectors
  reference: v9c
  also_on: [gc10_det]
  source: >-
    The text of EPSC-YOLO (Scientific Reports, 2025, doi:10.1038/s41598-025-91930-z) on its Tables 4
    to 7: single runs at full size, labelled as validation. Its precisions for YOLOv6 and Gold-YOLO
    equal their mAP50:95, and are probably another measure.
  published:
    neu_det:
      v3: {precision: 78.0, map50: 72.5}
      v5s: {precision: 73.58, recall: 73.7, map50: 74.23, map50_95: 41.48}
      v6s: {precision: 41.37, recall: 62.47, map50: 73.37, map50_95: 41.37}
      v8s: {precision: 81.0, recall: 70.1, map50: 75.3, map50_95: 44.9}
      gold_s: {precision: 42.57, recall: 66.43, map50: 75.27, map50_95: 42.57}
      v9c: {precision: 75.9, recall: 71.2, map50: 75.6, map50_95: 44.9}
      v10s: {precision: 76.1, recall: 70.6, map50: 76.3, map50_95: 44.8}
      epsc_yolo: {precision: 74.5, recall: 74.3, map50: 77.6, map50_95: 50.0}
    gc10_det:
      v3: {precision: 68.5, recall: 69.5, map50: 69.9, map50_95: 35.1}
      v5s: {precision: 75.63, recall: 61.97, map50: 68.73, map50_95: 34.8}
      v6s: {precision: 31.73, recall: 53.03, map50: 65.0, map50_95: 31.73}
      v8s: {precision: 74.3, recall: 68.8, map50: 70.5, map50_95: 36.5}
      gold_s: {precision: 33.07, recall: 55.63, map50: 66.03, map50_95: 33.07}
      v9c: {precision: 71.5, recall: 69.9, map50: 70.6, map50_95: 37.5}
      v10s: {precision: 68.8, map50: 68.5, map50_95: 34.5}
      epsc_yolo: {precision: 74.5, recall: 70.1, map50: 73.0, map50_95: 39.9}
  quoted:
    neu_det:
      Regularized YOLO: {map50: 80.77, map50_95: 47.62}
      YOLO-LFPD: {map50: 81.2}
      Improved-YOLOv5: {map50: 73.08, map50_95: 37.57}
      Improved Multi-Scale YOLO-v5: {map50: 72.0, map50_95: 37.2}
    gc10_det:
      Kou et al.: {map50: 71.3}
      EDDN: {map50: 65.1}
      YOLO-LFPD: {map50: 72.8}
      WFRE-YOLOv8s: {map50: 69.4}
      Improved-YOLOX: {map50: 70.5}
