# The NEU surface defect database, by Northeastern University. It states no licence.
defaults: [common]

name: neu_det
title: NEU-DET
root: ${roots.neu_det}
format: voc
benchmark_split: ${shipped:data/neu_det_split.csv}
digest: 34641e9568352edea32bb1cc3ab161977f55544d990b539047e0b67832da7da0
download:
  url: https://github.com/siddhartamukherjee/NEU-DET-Steel-Surface-Defect-Detection/archive/351bee21b56bbf97a1e1d18262bceb202eb7ef41.zip
  folders: [IMAGES, ANNOTATIONS, Validation_Images, Validation_Annotations]
