"""Ultralytics' YOLOv5n with the released backbone and neck. It runs in the peer's environment.

Ultralytics does not open the released file itself, whose head has anchors.
"""

import sys

import torch
from ultralytics import YOLO

if __name__ == "__main__":
    tensors, target = torch.load(sys.argv[1], weights_only=True), sys.argv[2]
    model = YOLO("yolov5n.yaml")
    body = {key: value for key, value in tensors.items() if not key.startswith("model.24.")}
    missing, unexpected = model.model.load_state_dict(body, strict=False)
    if unexpected or not all(key.startswith("model.24.") for key in missing):
        sys.exit("These are not the weights of YOLOv5n.")
    torch.save({"model": model.model, "train_args": {}}, target)
