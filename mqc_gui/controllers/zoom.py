"""Keeping an object in view from frame to frame while the pictures are zoomed in."""

from functools import reduce
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QObject, QPointF, QRectF

from mqc.imaging.geometry import Box
from mqc.view.frame import FrameView
from mqc.view.objects import Landmark
from mqc_gui.controllers.frame_loader import FrameLoader
from mqc_gui.views.main_window import MainWindow

_ROOM = 0.6


class _Anchor(NamedTuple):
    landmark: Landmark
    offset: QPointF
    """From its middle to the view's, if only a part of it is in view."""


class ZoomFollower(QObject):
    """It follows the object that is nearest to the middle of what the user zoomed in on, if any is in view."""

    def __init__(self, window: MainWindow, frames: FrameLoader) -> None:
        super().__init__(frames)
        self._camera, self._frames = window.workspace.viewer.camera, frames
        self._command, self._list = window.commands["follow"], window.workspace.mask_panel.objects
        self._anchor: _Anchor | None = None
        self._frame: int | None = None
        self._command.setChecked(True)
        window.on_commands(zoom_to_object=self._zoom_to_object)
        window.on_toggles(follow=lambda _: self._choose_anchor())
        self._camera.changed.connect(self._choose_anchor)
        frames.loaded.connect(self._follow)

    def _choose_anchor(self) -> None:
        view, camera = self._frames.view, self._camera
        landmarks = view.landmarks if view and camera.zoom > 1 and self._command.isChecked() else ()
        found = _nearest([each for each in landmarks if camera.visible().intersects(QRectF(*each.box))], camera.center)
        is_part = found and max(np.divide(found.box.size, camera.size)) * camera.zoom > 1
        self._anchor = found and _Anchor(found, camera.center - _middle(found) if is_part else QPointF())

    def _follow(self, view: FrameView | None) -> None:
        """The picture never moves within a frame, where a person may be painting."""
        anchor, before, self._frame = self._anchor, self._frame, view.frame if view else None
        if view is None or anchor is None or view.frame == before:
            return
        own = [each for each in view.landmarks if 0 in (each.object, anchor.landmark.object)]
        own += [each for each in view.landmarks if each.object == anchor.landmark.object]
        if found := _nearest(own, _middle(anchor.landmark)):
            self._camera.move(self._camera.zoom, _middle(found) + anchor.offset)
            self._anchor = anchor._replace(landmark=found)

    def _zoom_to_object(self) -> None:
        landmarks = self._frames.view.landmarks if self._frames.view else ()
        if boxes := [each.box for each in landmarks if each.object in self._list.chosen or not self._list.chosen]:
            box, size = reduce(Box.joined, boxes).grown(_ROOM), self._camera.size
            self._camera.move(min(size.width / box.width, size.height / box.height), QRectF(*box).center())


def _middle(landmark: Landmark) -> QPointF:
    return QRectF(*landmark.box).center()


def _nearest(landmarks: list[Landmark], place: QPointF) -> Landmark | None:
    return min(landmarks, key=lambda each: QLineF(_middle(each), place).length(), default=None)
