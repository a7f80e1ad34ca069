# GC10-DET, by Tianjin University, CC BY 4.0.
defaults: [common]

name: gc10_det
title: GC10-DET
root: ${roots.gc10_det}
where_to_get: Get it from Kaggle, alex000kim/gc10det.
group_pattern: '^img_\d+_([0-9A-Za-z]+)_\d+'  # the coil
classes:
  - punching_hole
  - welding_line
  - crescent_gap
  - water_spot
  - oil_spot
  - silk_spot
  - inclusion
  - rolled_pit
  - crease
  - waist_folding
rename:
  1_chongkong: punching_hole
  2_hanfeng: welding_line
  3_yueyawan: crescent_gap
  4_shuiban: water_spot
  5_youban: oil_spot
  6_siban: silk_spot
  7_yiwu: inclusion
  8_yahen: rolled_pit
  9_zhehen: crease
  10_yaozhe: waist_folding
  10_yaozhed: waist_folding
  waist folding: waist_folding
