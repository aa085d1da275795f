"""Light and dark colors. The marks are from the Okabe–Ito set, and each has its own shape or dash as well."""

from dataclasses import dataclass
from enum import StrEnum, auto

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication


class ThemeChoice(StrEnum):
    SYSTEM = auto()
    LIGHT = auto()
    DARK = auto()


@dataclass(frozen=True, kw_only=True)
class Theme:
    window: str
    base: str
    button: str
    text: str
    faint: str
    line: str
    adjacent: str
    picked: str
    low: str
    alarm: str
    true: str


LIGHT = Theme(
    window="#eff1f4",
    base="#ffffff",
    button="#fafbfc",
    text="#1b1f26",
    faint="#626b78",
    line="#cdd2da",
    adjacent="#0072b2",
    picked="#008a64",
    low="#c97f00",
    alarm="#c8401a",
    true="#b0509a",
)
DARK = Theme(
    window="#23272e",
    base="#16191e",
    button="#323841",
    text="#e6e9ee",
    faint="#98a2b0",
    line="#414854",
    adjacent="#56b4e9",
    picked="#35cf9c",
    low="#f0a830",
    alarm="#ff7452",
    true="#dd8fc4",
)


def theme_of(palette: QPalette) -> Theme:
    return DARK if palette.window().color().lightness() < 128 else LIGHT


def apply_theme(choice: ThemeChoice) -> None:
    system_is_light = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Light
    theme = LIGHT if choice == ThemeChoice.LIGHT or (choice == ThemeChoice.SYSTEM and system_is_light) else DARK
    palette = QPalette(QColor(theme.button), QColor(theme.window))
    role = QPalette.ColorRole
    colors = {
        theme.text: (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        theme.base: (role.Base, role.ToolTipBase, role.HighlightedText),
        theme.window: (role.AlternateBase,),
        theme.faint: (role.PlaceholderText,),
        theme.adjacent: (role.Highlight, role.Link, role.Accent),
    }
    for color, roles in colors.items():
        for each in roles:
            palette.setColor(each, QColor(color))
    for each in colors[theme.text]:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.faint).darker(130 if theme is DARK else 65))
    QApplication.setPalette(palette)
    # Fusion's box has no outline that shows on a dark window.
    palette.setColor(role.Base, QColor(theme.line if theme is DARK else theme.base))
    QApplication.setPalette(palette, "QCheckBox")  # type: ignore[arg-type]
