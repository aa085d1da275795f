"""The candidate sheet: a frame, its reference and its candidates as one figure."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPen, QTransform

from mqc.view.frame import FrameView
from mqc_gui.views.candidates import CandidateGrid
from mqc_gui.views.common import fitted, to_image
from mqc_gui.views.overlays import draw_disc
from mqc_gui.views.theme import LIGHT

_WIDTH = 1440
_FONT_PIXELS = 24
_LINE = 40
_MOST_PICTURE_HEIGHT = 300


def candidate_sheet(grid: CandidateGrid, view: FrameView, *, sequence: str, reference: str) -> QImage:
    """Large, on white, and with only the candidates that exist."""
    third = _WIDTH / 3
    picture_height = min(third * view.size.height / view.size.width, _MOST_PICTURE_HEIGHT)
    top, offsets = _LINE + picture_height + _LINE / 2, [offset for offset in grid.offsets if offset in grid.images]
    tile_height = min(_WIDTH / 4 * view.crop.height / view.crop.width, _MOST_PICTURE_HEIGHT) + _LINE
    image = QImage(_WIDTH, round(top + (len(offsets) + 1) // 2 * tile_height), QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.white)
    font = QFont(grid.font())
    font.setPixelSize(_FONT_PIXELS)
    with QPainter(image) as painter:
        painter.setFont(font)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        titles = (f"{sequence}, frame {view.frame}", f"Reference: {reference}", "Flow direction and speed")
        for column, (title, picture) in enumerate(zip(titles, (view.picture, view.reference_map, None), strict=True)):
            painter.setPen(QColor(LIGHT.text))
            line = QRectF(column * third + 4, 0, third - 8, _LINE)
            title = painter.fontMetrics().elidedText(title, Qt.TextElideMode.ElideLeft, int(line.width()))
            painter.drawText(line, Qt.AlignmentFlag.AlignCenter, title)
            area = QRectF(line.left(), _LINE, line.width(), picture_height)
            if picture is not None:
                painter.drawImage(place := fitted(picture.shape[1], picture.shape[0], area), to_image(picture))
                if grid.region and picture is view.reference_map:  # It covers what the tiles' pictures do.
                    painter.setPen(QPen(QColor(LIGHT.low), 3))
                    to_place = QTransform.fromTranslate(place.left(), place.top()).scale(place.width(), place.height())
                    painter.drawRect(to_place.mapRect(grid.region) & place)
        draw_disc(painter, fitted(1, 1, area.adjusted(0, 20, 0, -20)))
        tiles = {
            offset: QRectF(
                position % 2 * _WIDTH / 2, top + position // 2 * tile_height, _WIDTH / 2 - 4, tile_height - 4
            )
            for position, offset in enumerate(offsets)
        }
        grid.paint_tiles(painter, tiles, LIGHT, None)
    return image
