"""Drawing the plot and other pictures into files."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QRect, QSize, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator

from mqc.files import write_whole
from mqc_gui.views.theme import LIGHT
from mqc_gui.views.timeline import Timeline

_PLOT_SIZE = QSize(1040, 380)
_PNG_SCALE = 3


def save_image(image: QImage, path: Path) -> None:
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    write_whole(path, bytes(buffer.data().data()))


def save_plot(timeline: Timeline, path: Path) -> None:
    """What is in view, on white and without the playhead: SVG if the name says so, and otherwise PNG."""
    as_svg = path.suffix.lower() == ".svg"
    figure = timeline.figure(LIGHT, 1 if as_svg else _PNG_SCALE)
    figure.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    figure.resize(_PLOT_SIZE)
    figure.show()
    figure.grab()  # The axes settle their size in the first paint.
    for marks in figure.scores.marks.values():
        marks.setExportMode(True, {"antialias": True})  # Shapes, and not cached pixels.
    try:
        if as_svg:
            buffer, generator = QBuffer(), QSvgGenerator()
            generator.setOutputDevice(buffer)
            generator.setSize(_PLOT_SIZE)
            generator.setViewBox(QRect(0, 0, _PLOT_SIZE.width(), _PLOT_SIZE.height()))
            generator.setResolution(figure.logicalDpiX())
            with QPainter(generator) as painter:
                figure.canvas.render(painter)
            write_whole(path, bytes(buffer.data().data()))
        else:
            image = QImage(_PLOT_SIZE * _PNG_SCALE, QImage.Format.Format_RGB32)
            image.setDevicePixelRatio(_PNG_SCALE)
            image.fill(Qt.GlobalColor.white)
            with QPainter(image) as painter:
                figure.canvas.render(painter, QRect(0, 0, _PLOT_SIZE.width(), _PLOT_SIZE.height()))
            save_image(image, path)
    finally:
        figure.dispose()
        figure.deleteLater()
