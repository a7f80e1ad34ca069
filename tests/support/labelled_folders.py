"""Writes data sets in each format. A scene is a size and (class, x1, y1, x2, y2) boxes."""

import json
import zlib
from xml.sax.saxutils import escape, quoteattr

import numpy as np
from PIL import Image

from defect_lab.data.loading import open_dataset
from defect_lab.data.settings import DataSettings


def texture(name, size=(64, 48)):
    noise = np.random.default_rng(zlib.crc32(name.encode())).integers(256, size=(12, 12))
    return Image.fromarray(noise.astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Image.Image):
        content.save(path)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def scenes(count=12, classes=("crack", "pit")):
    return {
        f"part_{n}": ((64, 48), [(classes[n % len(classes)], 4 + n % 9, 6, 30 + n % 7, 28)])
        for n in range(count)
    }


def voc_text(size, boxes):
    objects = "".join(
        f"<object><name>{escape(name)}</name><bndbox><xmin>{x1}</xmin><ymin>{y1}</ymin>"
        f"<xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox></object>\n"
        for name, x1, y1, x2, y2 in boxes
    )
    frame = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation>\n{frame}\n{objects}</annotation>\n"


def _voc(root, content, classes):
    for name, scene in content.items():
        put(root / f"labels/{name}.xml", voc_text(*scene))


def _yolo(root, content, classes):
    put(root / "data.yaml", f"names: {json.dumps(classes, ensure_ascii=False)}\n")
    for name, ((w, h), boxes) in content.items():
        lines = (
            f"{classes.index(c)} {(x1 + x2) / 2 / w} {(y1 + y2) / 2 / h} "
            f"{(x2 - x1) / w} {(y2 - y1) / h}\n"
            for c, x1, y1, x2, y2 in boxes
        )
        put(root / f"labels/{name}.txt", "".join(lines))


def _coco(root, content, classes):
    document = {
        "images": [
            {"id": name, "file_name": f"{name}.png", "width": w, "height": h}
            for name, ((w, h), _) in content.items()
        ],
        "categories": [{"id": number, "name": name} for number, name in enumerate(classes)],
        "annotations": [
            {"image_id": name, "category_id": classes.index(c), "bbox": [x1, y1, x2 - x1, y2 - y1]}
            for name, (_, boxes) in content.items()
            for c, x1, y1, x2, y2 in boxes
        ],
    }
    put(root / "labels.json", json.dumps(document, indent=1, ensure_ascii=False))


def _labelme(root, content, classes):
    for name, ((w, h), boxes) in content.items():
        shapes = [{"label": c, "points": [[x2, y1], [x1, y2]]} for c, x1, y1, x2, y2 in boxes]
        document = {"shapes": shapes, "imageWidth": w, "imageHeight": h}
        put(root / f"images/{name}.json", json.dumps(document, indent=1, ensure_ascii=False))


def _cvat(root, content, classes):
    images = "".join(
        f'<image name={quoteattr(name + ".png")} width="{w}" height="{h}">\n'
        + "".join(
            f'<box label={quoteattr(c)} xtl="{x1}" ytl="{y1}" xbr="{x2}" ybr="{y2}"/>\n'
            for c, x1, y1, x2, y2 in boxes
        )
        + "</image>\n"
        for name, ((w, h), boxes) in content.items()
    )
    put(root / "annotations.xml", f"<annotations>\n{images}</annotations>\n")


FORMATS = {"voc": _voc, "yolo": _yolo, "coco": _coco, "labelme": _labelme, "cvat": _cvat}


def write_folder(root, content=None, label_format="voc"):
    content = scenes() if content is None else content
    for name, (size, _) in content.items():
        put(root / f"images/{name}.png", texture(name, size))
    classes = sorted({box[0] for _, boxes in content.values() for box in boxes})
    FORMATS[label_format](root, content, classes)
    return root


def read_folder(root, **settings):
    return open_dataset(DataSettings(name="custom", root=root, **settings), root.parent / "cache")


def findings_of(dataset):
    return {finding.kind: finding.files for finding in dataset.findings}
