"""The grid of a frame's 2n candidates: each one's flow beside its motion map."""

import math
from collections.abc import Mapping, Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QTransform
from PySide6.QtWidgets import QToolTip, QWidget

from mqc.imaging.geometry import Box, Size
from mqc.pick.records import Candidate, FlowKind, FrameReview
from mqc.view.flows import FlowView
from mqc_gui.views.common import fitted, signed, to_image, tooltip
from mqc_gui.views.overlays import draw_tag
from mqc_gui.views.theme import DARK, Theme, theme_of
from mqc_gui.views.words import S_M_HELP

_GAP = 4
# Backward on the left and forward on the right is worth somewhat smaller pictures.
_TWO_COLUMN_BONUS = 1.25
_TILE_HELP = (
    "The flow to the frame this far away, and its motion map. The figures are its S-M and its gain over the adjacent "
    "flow. Click to look, double-click to use."
)
_TRUE_HELP = "The true score is the S-M against the true mask."
_KIND_NOTES = {FlowKind.STILL: "no motion", FlowKind.INVALID: "invalid flow"}
_MISMATCH_HELP = (
    "This is a failed match: on its object it neither explains the pixels nor agrees with the adjacent flows. "
    "Its score says only that the object stands out."
)


class CandidateGrid(QWidget):
    chosen = Signal(int)
    accepted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.frame: FrameReview | None = None
        self.offsets: list[int] = []
        self.images: dict[int, tuple[QImage, QImage]] = {}
        self.refusals: Mapping[int, str] = {}
        """Why each candidate that scores higher than the proposal isn't proposed."""
        self.true_scores: Mapping[int, Candidate] = {}
        self.region: QRectF | None = None
        """The part of the pictures to show, from 0 to 1 across them."""
        self._selected: int | None = None
        self._length = 0
        self._shape = Size(16, 9)
        self.setMinimumSize(300, 160)

    def show_frame(self, frame: FrameReview | None, selected: int = 1, *, n: int = 0, length: int = 0) -> None:
        if frame is None or self.frame is None or frame.frame != self.frame.frame:
            self.images = {}
        self.frame, self._selected, self._length = frame, selected, length
        offsets = {*range(-n, n + 1), *frame.offsets_on_offer} - {0} if frame else set()
        # Backward and forward stand side by side, and farther frames come lower.
        self.offsets = sorted(offsets, key=lambda offset: (abs(offset), offset))
        self.update()

    def show_tiles(self, frame: int, tiles: Sequence[FlowView]) -> None:
        if self.frame and self.frame.frame == frame:
            self.images = {tile.offset: (to_image(tile.picture), to_image(tile.motion_map)) for tile in tiles}
            self._shape = Size.of(tiles[0].picture) if tiles else self._shape
            self.update()

    def show_region(self, region: QRectF | None, crop: Box | None) -> None:
        """Both are in source pixels, and the pictures cover `crop`."""
        self.region = None
        if region and crop:
            to_shares = QTransform.fromScale(1 / crop.width, 1 / crop.height).translate(-crop.left, -crop.top)
            self.region = to_shares.mapRect(region)
        self.update()

    def tiles(self) -> dict[int, QRectF]:
        """In as many columns as make the pictures largest."""
        area, header = QRectF(self.rect()), self.fontMetrics().height() + 4
        count = max(len(self.offsets), 1)

        def cell(columns: int) -> tuple[float, float]:
            return area.width() / columns, area.height() / math.ceil(count / columns)

        def picture_width(columns: int) -> float:
            width, height = cell(columns)
            fits = self._pair_in(QRectF(0, 0, width, height - header - _GAP))[0].width()
            return fits * (_TWO_COLUMN_BONUS if columns == 2 else 1)

        columns = max((1, 2, 4, 6, 8) if count <= 2 else (2, 4, 6, 8), key=picture_width)
        width, height = cell(columns)
        return {
            offset: QRectF(position % columns * width, position // columns * height, width - _GAP, height - _GAP)
            for position, offset in enumerate(self.offsets)
        }

    def texts(self, offset: int) -> tuple[str, str, str]:
        """A tile's figures, its role, and why it has no picture."""
        frame = self.frame
        if frame is None:
            return "", "", ""
        if frame.frame + offset not in frame.shot:
            beyond = frame.shot.stop == self._length if offset > 0 else frame.shot.start == 0
            edge = "past the clip's end" if offset > 0 else "before the clip's start"
            return signed(offset), "", edge if beyond else "across a cut"
        figures, score = signed(offset), frame.score_of(offset)
        if score is not None:
            figures += f"  {score:.3f}"
            if offset != frame.adjacent_offset and frame.adjacent_score is not None:
                figures += f"  ({score - frame.adjacent_score:+z.3f})".replace("-", "−")
        roles = {"★ proposed": frame.proposal, "adjacent": frame.adjacent_offset}
        role = next((name for name, holder in roles.items() if holder == offset), "")
        if offset == frame.pick.offset and (frame.replaced or frame.by_hand):
            role = ("★ " if offset == frame.proposal else "") + ("✔ hand-picked" if frame.by_hand else "✔ in use")
        kind = frame.candidates[offset].kind if offset in frame.candidates else FlowKind.MOVING
        return figures, role, _KIND_NOTES.get(kind, "" if offset in self.images else "…")

    def is_mismatched(self, offset: int) -> bool:
        candidate = self.frame.candidates.get(offset) if self.frame else None
        return candidate is not None and candidate.kind == FlowKind.MISMATCHED

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint_tiles(painter, self.tiles(), theme_of(self.palette()), self._selected)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (offset := self._offset_at(event.position())) is not None:
            self.chosen.emit(offset)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._offset_at(event.position()) == self._selected:
            self.accepted.emit()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (offset := self._offset_at(QPointF(event.pos()))) is not None:
            figures = " ".join(filter(None, self.texts(offset)))
            refusal = f"It isn't proposed: {self.refusals[offset]}." if offset in self.refusals else ""
            verdict = _MISMATCH_HELP if self.is_mismatched(offset) else refusal
            text = " ".join(
                filter(None, (f"{figures}.", verdict, _TILE_HELP, _TRUE_HELP * (offset in self.true_scores), S_M_HELP))
            )
            QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return super().event(event)

    def _pair_in(self, body: QRectF, *, fills: bool = False) -> tuple[QRectF, QRectF]:
        """For a flow and its motion map: side by side or one above the other, whichever makes them larger."""
        width, height = self._shape
        wide, tall = fitted(2 * width, height, body), fitted(width, 2 * height, body)
        if wide.width() / 2 >= tall.width():
            both = body if fills else wide
            return both.adjusted(0, 0, -both.width() / 2, 0), both.adjusted(both.width() / 2, 0, 0, 0)
        both = body if fills else tall
        return both.adjusted(0, 0, 0, -both.height() / 2), both.adjusted(0, both.height() / 2, 0, 0)

    def _offset_at(self, position: QPointF) -> int | None:
        return next((offset for offset, tile in self.tiles().items() if tile.contains(position)), None)

    def paint_tiles(self, painter: QPainter, tiles: Mapping[int, QRectF], theme: Theme, selected: int | None) -> None:
        painter.setRenderHints(QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing)
        header = painter.fontMetrics().height() + 4
        for offset, tile in tiles.items():
            figures, role, note = self.texts(offset)
            starred = self.frame is not None and offset == self.frame.proposal
            border = theme.adjacent if offset == selected else theme.picked if starred else theme.line
            painter.setPen(QPen(QColor(border), 1 if border == theme.line else 2))
            painter.setBrush(QColor(theme.base))
            painter.drawRoundedRect(tile.adjusted(1, 1, -1, -1), 3, 3)
            self._paint_header(
                painter, QRectF(tile.left() + 6, tile.top() + 1, tile.width() - 12, header), figures, role, theme
            )
            body = tile.adjusted(3, header, -3, -3)
            if offset in self.images:
                places = self._pair_in(body, fills=self.region is not None)
                for place, image in zip(places, self.images[offset], strict=True):
                    painter.drawImage(place, image, _part(image, self.region, place))
                body = places[1]
            painter.setPen(QColor("#b8bfc9" if offset in self.images else theme.faint))
            painter.drawText(body, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, note)
            if true := self.true_scores.get(offset):
                corner = Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignLeft
                draw_tag(painter, tile, corner, f"true {true.score:.2f}")
            if self.is_mismatched(offset):
                corner = Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight
                draw_tag(painter, tile.adjusted(0, header, 0, 0), corner, "✕ failed match", DARK.alarm)

    def _paint_header(self, painter: QPainter, line: QRectF, figures: str, role: str, theme: Theme) -> None:
        """In a narrow tile the role shrinks to its symbol, and then the font shrinks, so no figure is cut."""
        painter.save()
        if painter.fontMetrics().horizontalAdvance(f"{figures} {role}") > line.width():
            role = "".join(symbol for symbol in "★✔" if symbol in role)
        if (needed := painter.fontMetrics().horizontalAdvance(f"{figures} {role}")) > line.width():
            font = painter.font()
            font.setPixelSize(max(6, int(painter.fontInfo().pixelSize() * line.width() / needed)))
            painter.setFont(font)
        painter.setPen(QColor(theme.text))
        painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, figures)
        painter.setPen(QColor(theme.faint if role == "adjacent" else theme.picked))
        painter.drawText(line, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, role)
        painter.restore()


def _part(image: QImage, region: QRectF | None, place: QRectF) -> QRectF:
    """Of the image: round the region, in the proportions of the place that it is drawn in."""
    whole = QRectF(image.rect())
    if region is None:
        return whole
    wanted = QTransform.fromScale(whole.width(), whole.height()).mapRect(region)
    size = place.size().scaled(wanted.size(), Qt.AspectRatioMode.KeepAspectRatioByExpanding)
    if size.width() > whole.width() or size.height() > whole.height():
        size = size.scaled(whole.size(), Qt.AspectRatioMode.KeepAspectRatio)
    left = min(max(wanted.center().x() - size.width() / 2, 0), whole.width() - size.width())
    top = min(max(wanted.center().y() - size.height() / 2, 0), whole.height() - size.height())
    return QRectF(QPointF(left, top), size)
