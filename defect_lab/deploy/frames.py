"""The images of a file, a folder or a video, one after another."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2

from defect_lab.data.images import decode, page_count
from defect_lab.data.inventory import is_image, list_files
from defect_lab.deploy.predictor import Image
from defect_lab.errors import UnreadableImage, UserError

VIDEO_SUFFIXES = (".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm", ".wmv")
# What a file may unpack to. It only sets how many files one thread takes at a time.
_USUAL_COMPRESSION = 10


class Frame(NamedTuple):
    file: str
    """Its path below the source."""
    number: int | None
    """Its place in a video, from 0."""
    content: Path | Image | UnreadableImage

    def likely_bytes(self) -> int:
        if isinstance(self.content, Path):
            return _USUAL_COMPRESSION * self.content.stat().st_size if self.content.exists() else 0
        return getattr(self.content, "nbytes", 0)

    def read(self) -> Image:
        """Files are decoded only here, so that several threads can do it."""
        if isinstance(self.content, UnreadableImage):
            raise self.content
        if not isinstance(self.content, Path):
            return self.content
        if not self.content.is_file():
            raise UnreadableImage("missing, or not a regular file")
        try:
            data = self.content.read_bytes()
        except OSError as error:
            raise UnreadableImage(error.strerror) from None
        image = decode(data, self.file).values
        if (pages := page_count(data)) > 1:
            raise UnreadableImage(f"{pages} images in one file; save each as a file of its own")
        return image


class Source:
    """`leave_out` is a folder of our own results, which may lie inside the source."""

    def __init__(self, path: Path, leave_out: Path) -> None:
        if not path.exists():
            raise UserError(f"source={path} does not exist. Give an image, a video or a folder.")
        self.root, self.files = path.parent, [path.name]
        self.passed_over = Counter[str]()
        """The other files of a folder, by their extension."""
        if path.is_dir():
            own = os.path.relpath(leave_out.resolve(), path.resolve()) + "/"
            self.root, self.files = path, []
            for file in list_files(path):
                if file.startswith(own):
                    continue
                if is_image(file) or _is_video(file):
                    self.files.append(file)
                else:
                    self.passed_over[Path(file).suffix.lower() or "no extension"] += 1
        if not self.files:
            raise UserError(f"{path} holds no JPEG, PNG, BMP, TIFF or WebP image, and no video.")

    @property
    def count(self) -> int | None:
        return None if any(map(_is_video, self.files)) else len(self.files)

    def __iter__(self) -> Iterator[Frame]:
        for file in self.files:
            if _is_video(file):
                yield from _video_frames(self.root / file, file)
            else:
                yield Frame(file, None, self.root / file)


def _is_video(file: str) -> bool:
    return file.lower().endswith(VIDEO_SUFFIXES)


def _video_frames(path: Path, file: str) -> Iterator[Frame]:
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    # Absolute, since FFmpeg takes what stands before a colon for a protocol.
    video, count, seconds = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG), 0, 0.0
    try:
        while (read := video.read())[0]:
            seconds = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            yield Frame(file, count, cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB).view("uint8"))
            count += 1
        stated, rate = video.get(cv2.CAP_PROP_FRAME_COUNT), video.get(cv2.CAP_PROP_FPS)
    finally:
        video.release()
    if not count:
        yield Frame(file, None, UnreadableImage("no video, or one whose index is missing"))
    # Some containers only estimate their count from their length, so the clock must agree too.
    elif count < stated and seconds * rate + 2 < stated:
        problem = f"cut off or corrupt: only {count} of about {stated:.0f} frames can be read"
        yield Frame(file, count, UnreadableImage(problem))
