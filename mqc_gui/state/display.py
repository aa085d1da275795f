"""How the user wants a frame to be shown."""

from dataclasses import dataclass, field, replace

from PySide6.QtCore import QObject, Signal

from mqc.view.flows import ColorScale, ScaleMode
from mqc.view.frame import Contour, FrameMode, FrameOptions
from mqc_gui.state.session import Session


@dataclass(frozen=True, kw_only=True)
class DisplayOptions:
    scale: ColorScale = field(default_factory=ColorScale)
    mode: FrameMode = FrameMode.FRAME
    wipe: bool = False
    unrepaired: bool = False
    final_mask: bool = False
    arrows: bool = False
    contours: frozenset[Contour] = frozenset()


class Display(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.options = DisplayOptions()

    @property
    def scale(self) -> ColorScale:
        """The chosen scale, with the clip's speed where it needs that."""
        snapshot, scale = self._session.snapshot, self.options.scale
        return replace(scale, clip_peak=snapshot.clip_peak) if snapshot and scale.mode == ScaleMode.CLIP else scale

    @property
    def frame_options(self) -> FrameOptions:
        options = self.options
        return FrameOptions(
            scale=self.scale,
            mode=options.mode,
            wipe=options.wipe,
            unrepaired=options.unrepaired,
            true_mask=Contour.TRUE_MASK in options.contours,
        )

    def set_options(self, options: DisplayOptions) -> None:
        self.options = options
        self.changed.emit()
