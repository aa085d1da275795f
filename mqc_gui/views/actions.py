"""Every command of the window, as data: menus, shortcuts and the shortcut sheet all come from this table."""

from dataclasses import dataclass
from enum import Enum, auto

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from mqc_gui.views.common import tooltip
from mqc_gui.views.words import COMMAND_HELP

Standard = QKeySequence.StandardKey
DIRECT_OFFSETS = range(1, 9)


class Needs(Enum):
    """What must be open for a command to be enabled."""

    NOTHING = auto()
    PROJECT = auto()
    SEQUENCE = auto()


@dataclass(frozen=True)
class Command:
    name: str
    text: str
    keys: tuple[str | Standard, ...] = ()
    short: str = ""
    """For a button."""
    checkable: bool = False
    needs: Needs = Needs.SEQUENCE


def _always(name: str, text: str, *keys: str | Standard, short: str = "", checkable: bool = False) -> Command:
    return Command(name, text, keys, short, checkable, needs=Needs.NOTHING)


def _project(name: str, text: str, *keys: str | Standard, short: str = "") -> Command:
    return Command(name, text, keys, short, needs=Needs.PROJECT)


def _toggle(name: str, text: str, key: str, short: str = "") -> Command:
    return Command(name, text, (key,), short, checkable=True)


MENUS: dict[str, list[Command | None]] = {
    "&File": [
        _always("open_video", "Open Video…", Standard.Open, short="Open a video…"),
        _always("open_folder", "Open Folder or Project…", "Ctrl+Shift+O", short="Open a folder or project…"),
        _always("demo", "Open the Demo", short="Try the demo"),
        None,
        _project("load_masks", "Load True Masks…"),
        Command("load_maps", "Load Saliency Maps as the Reference…"),
        Command("load_flows", "Load Adjacent Flows…"),
        _project("forget_imports", "Stop Using the Loaded Maps and Flows"),
        _project("relink", "Relink Moved Footage…"),
        _project("show_project", "Show the Project's Folder"),
        None,
        _project("export", "Export the Flows…", "Ctrl+E", short="Export…"),
        Command("export_final", "Export the Final Masks…", ("Ctrl+Shift+F",)),
        Command("save_plot", "Save the Plot…"),
        Command("save_sheet", "Save the Candidate Sheet…"),
        Command("save_video", "Save a Before/After Video…"),
        None,
        _project("close", "Close the Project", Standard.Close),
        _always("quit", "Quit", "Ctrl+Q"),
    ],
    "&Edit": [
        _always("undo", "Undo", Standard.Undo),
        _always("redo", "Redo", Standard.Redo),
        None,
        Command("accept", "Accept the Chosen Candidate or the Proposal", ("Return", "Enter"), "Accept"),
        Command("accept_next", "Accept the Whole Entry, and Go to the Next", ("Shift+Return",)),
        Command("remedy", "Do What Is Advised", ("Y",)),
        Command("keep_adjacent", "Keep the Adjacent Flow", ("K",), "Keep adjacent"),
        Command("clear_pick", "Clear the Hand Pick", ("Backspace", "Delete")),
        Command("exclude", "Exclude from Training, or Include", ("X",), "Exclude"),
        Command("repair", "Turn Repair Off, or On Again", ("U",), "Turn repair off"),
        Command("apply", "Apply the Proposals", ("Ctrl+Return",), "Apply proposals"),
        _project("apply_all", "Apply the Proposals of All Sequences", "Ctrl+Shift+Return", short="Apply all proposals"),
        Command("reviewed", "Mark This Sequence as Reviewed, or Not", ("Shift+R",)),
        None,
        Command("range_start", "Start a Range Here", ("I",)),
        Command("range_end", "End the Range Here", ("O",)),
        Command("escape", "Clear the Range, the Choice and the Enlargement", ("Escape",)),
        None,
        Command("cut", "Add or Remove a Cut Before This Frame", ("C",)),
        Command("reset_threshold", "Reset the Threshold to avgSM"),
        None,
        _toggle("mark", "Mark the Object", "B", "Mark"),
        Command("next_object", "Mark the Next Object", ("D",)),
        Command("object_gone", "The Object Isn't in This Frame", ("Shift+D",), "Not here"),
        Command("remove_object", "Remove the Chosen Object", ("Shift+Del",)),
        Command("remove_marks", "Remove This Frame's Marks", ("Shift+B",), "Clear frame"),
        Command("remove_all_marks", "Remove All Marks and Edits to Objects"),
        Command("ignore_region", "Draw a Region to Ignore"),
        Command("clear_ignored", "Stop Ignoring Regions"),
    ],
    "&Go": [
        Command("next_frame", "Next Frame", ("Right",)),
        Command("previous_frame", "Previous Frame", ("Left",)),
        Command("forward", "Ten Frames On", ("Shift+Right",)),
        Command("back", "Ten Frames Back", ("Shift+Left",)),
        Command("first_frame", "First Frame", ("Home",)),
        Command("last_frame", "Last Frame", ("End",)),
        None,
        Command("next_listed", "Next in the Review List", ("N",), "To review ▸"),
        Command("previous_listed", "Previous in the Review List", ("P", "Shift+N"), "◂ To review"),
        Command("next_flagged", "Next Flagged Frame", ("PgDown",)),
        Command("previous_flagged", "Previous Flagged Frame", ("PgUp",)),
        Command("next_key", "Next Key Frame", ("J",)),
        Command("previous_key", "Previous Key Frame", ("Shift+J",)),
        Command("next_marked", "Next Frame with Marks", ("Shift+Y",)),
        Command("next_candidate", "Next Candidate", ("Down",)),
        Command("previous_candidate", "Previous Candidate", ("Up",)),
        _project("next_sequence", "Next Sequence", "Ctrl+PgDown"),
        _project("previous_sequence", "Previous Sequence", "Ctrl+PgUp"),
        None,
        _toggle("play", "Play or Pause", "Space", "Play"),
        _toggle("loop", "Loop", "L", "Loop"),
    ],
    "&View": [
        Command("overview", "Overview of All Sequences", ("Ctrl+D",), "Overview", checkable=True, needs=Needs.PROJECT),
        None,
        _toggle("contour_reference", "Contour of the Reference", "R"),
        _toggle("contour_motion", "Contour of the Motion Map", "M"),
        _toggle("contour_mask", "Contour of the True Mask", "G"),
        _toggle("final_mask", "Final Mask", "S"),
        _toggle("arrows", "Flow Arrows", "A"),
        _toggle("without_camera", "Flow Without the Camera's Motion", "Z", "No camera"),
        _toggle("wipe", "Wipe Between Two Flows", "W", "Wipe"),
        _toggle("flicker", "Flicker with the Partner Frame", "F", "Flicker"),
        _toggle("warp_error", "Warp Error", "E", "Warp error"),
        _toggle("compare", "Compare the Two Flow Models", "V", "Compare"),
        _toggle("true_score", "Scores Against the True Masks", "T"),
        Command("frame_tiles", "Tiles Zoom In on a Small Object", checkable=True),
        None,
        Command("zoom_in", "Zoom In", (Standard.ZoomIn, "+", "=")),
        Command("zoom_out", "Zoom Out", (Standard.ZoomOut, "-")),
        Command("fit", "Fit the Pictures and the Timeline", ("0",), "Fit"),
        None,
        _always("theme_system", "System Theme", checkable=True),
        _always("theme_light", "Light Theme", checkable=True),
        _always("theme_dark", "Dark Theme", checkable=True),
        None,
    ],
    "&Analysis": [
        _project("analyze", "Analyze This Sequence", "Ctrl+R", short="Analyze"),
        _project("analyze_all", "Analyze All Sequences", "Ctrl+Shift+R", short="Analyze all"),
        Command("try_flow", "Try Another Flow Model on the Range…", ("Shift+V",)),
        Command("segment", "Segment This Sequence", ("Ctrl+G",), "Segment"),
        _project("segment_all", "Segment All Sequences", "Ctrl+Shift+G"),
        _project("evaluate", "Evaluate Against the True Masks…", "Ctrl+Shift+E"),
        _always("cancel", "Cancel", "Ctrl+.", short="Cancel"),
        _project("settings", "Settings", "Ctrl+,"),
    ],
    "&Help": [
        _always("manual", "Manual", "F1"),
        _always("shortcuts", "Keyboard Shortcuts", "?", "Shift+F1"),
        _always("doctor", "Check This Machine…"),
        _always("about", "About mqc-gui"),
    ],
}
_UNLISTED = [
    Command(f"offset{sign}{reach}", f"Choose {sign}{reach}", (f"{modifier}{reach}",))
    for sign, modifier in (("+", ""), ("-", "Ctrl+"))
    for reach in DIRECT_OFFSETS
]
COMMANDS = [command for commands in MENUS.values() for command in commands if command] + _UNLISTED
VIEW_TOGGLES = [each.name for each in MENUS["&View"] if each and each.checkable and each.needs == Needs.SEQUENCE]
OTHER_CONTROLS = {
    "1 … 8": "Choose the candidate that many frames on",
    "Ctrl+1 … 8": "Choose the candidate that many frames back",
    "Wheel, drag": "Zoom and pan the pictures or the timeline",
    "Shift+drag": "Select a range on the timeline",
    "Click, right-click": "While marking: this is the object; this isn't",
    "Double-click": "Enlarge a picture, or use a candidate",
}


def build_actions(window: QMainWindow) -> tuple[dict[str, QAction], dict[str, QMenu]]:
    actions = {command.name: _action(command, window) for command in COMMANDS}
    window.addActions(list(actions.values()))
    menus = {title: window.menuBar().addMenu(title) for title in MENUS}
    for title, commands in MENUS.items():
        for command in commands:
            if command:
                menus[title].addAction(actions[command.name])
            else:
                menus[title].addSeparator()
    return actions, menus


def key_text(action: QAction) -> str:
    return action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)


def _action(command: Command, window: QMainWindow) -> QAction:
    action = QAction(command.text, window, checkable=command.checkable)
    bindings = (
        QKeySequence.keyBindings(key) if isinstance(key, Standard) else [QKeySequence(key)] for key in command.keys
    )
    action.setShortcuts([binding for group in bindings for binding in group])
    action.setIconText(command.short or command.text)
    meaning = f". {COMMAND_HELP[command.name]}" if command.name in COMMAND_HELP else ""
    action.setToolTip(tooltip(command.text + (f" ({key_text(action)})" if command.keys else "") + meaning))
    return action
