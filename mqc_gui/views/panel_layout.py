"""Where the viewer's panels go: one large, and the others beside it."""

from PySide6.QtCore import QRect, QSize

from mqc.imaging.geometry import Size

_GAP = 4
_LARGE_SHARES = (0.36, 0.76)


def grid(area: QRect, columns: int, rows: int) -> list[QRect]:
    width, height = (area.width() + _GAP) // columns, (area.height() + _GAP) // rows
    return [
        QRect(area.left() + column * width, area.top() + row * height, width - _GAP, height - _GAP)
        for row in range(rows)
        for column in range(columns)
    ]


def one_large(area: QSize, picture: Size, title_height: int) -> list[QRect]:
    """The large one is as wide as its picture needs, and three small ones share the rest as suits their pictures."""

    def picture_width(cell: QRect) -> float:
        return min(cell.width(), (cell.height() - title_height) * picture.width / picture.height)

    least, most = (share * area.width() for share in _LARGE_SHARES)
    width = round(min(max(picture_width(QRect(0, 0, area.width(), area.height())), least), most))
    rest = QRect(width + _GAP, 0, area.width() - width - _GAP, area.height())
    one_above_two = [grid(rest, 1, 2)[0], *grid(rest, 2, 2)[2:]]
    small = max((grid(rest, 1, 3), one_above_two, grid(rest, 3, 1)), key=lambda cells: picture_width(cells[-1]))
    return [QRect(0, 0, width, area.height()), *small]
