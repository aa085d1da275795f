"""Every command of the window, as data: menus, shortcuts and the shortcut sheet all come from this table."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow

from mqc.view.flows import ScaleMode
from mqc_gui.views.common import tooltip
from mqc_gui.views.words import COMMAND_HELP

Standard = QKeySequence.StandardKey
DIRECT_OFFSETS = range(1, 9)


class Needs(Enum):
    """What must be open for a command to be enabled."""

    NOTHING = auto()
    PROJECT = auto()
    SEQUENCE = auto()
    FRAMES = auto()
    """A frame on show, or a contact sheet."""
    FRAME = auto()
    FLOWS = auto()
    """A frame's flows on show."""


class Task(StrEnum):
    """What the window is laid out for. Each is named after its command."""

    FLOWS = "flows"
    MASKS = "masks"
    SHEET = "sheet"
    OVERVIEW = "overview"


@dataclass(frozen=True)
class Command:
    name: str
    text: str
    keys: tuple[str | Standard, ...] = ()
    short: str = ""
    """For a button."""
    checkable: bool = False
    needs: Needs = Needs.FRAME


def _always(name: str, text: str, *keys: str | Standard, short: str = "", checkable: bool = False) -> Command:
    return Command(name, text, keys, short, checkable, needs=Needs.NOTHING)


def _project(name: str, text: str, *keys: str | Standard, short: str = "") -> Command:
    return Command(name, text, keys, short, needs=Needs.PROJECT)


def _flows(name: str, text: str, *keys: str, short: str = "") -> Command:
    return Command(name, text, keys, short, needs=Needs.FLOWS)


def _toggle(name: str, text: str, key: str = "", short: str = "", needs: Needs = Needs.FRAME) -> Command:
    return Command(name, text, (key,) if key else (), short, checkable=True, needs=needs)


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
        _project("export_final", "Export the Final Masks…", "Ctrl+Shift+F"),
        _project("update_export", "Update the Last Export", "Ctrl+U", short="Update"),
        Command("save_plot", "Save the Plot…"),
        _flows("save_sheet", "Save the Candidate Sheet…"),
        Command("save_video", "Save a Before/After Video…"),
        None,
        _project("close", "Close the Project", Standard.Close),
        _always("quit", "Quit", "Ctrl+Q"),
    ],
    "&Edit": [
        _always("undo", "Undo", Standard.Undo),
        _always("redo", "Redo", Standard.Redo),
        None,
        Command(
            "accept", "Accept the Chosen Candidate or the Proposal", ("Return", "Enter"), "Accept", needs=Needs.FRAMES
        ),
        Command("accept_next", "Accept the Whole Entry, and Go to the Next", ("Shift+Return",)),
        Command("remedy", "Do What Is Advised", ("Y",)),
        _flows("keep_adjacent", "Keep the Adjacent Flow", "K", short="Keep adjacent"),
        Command("clear_pick", "Clear the Hand Pick", ("Backspace", "Delete")),
        Command("exclude", "Exclude from Training, or Include", ("X",), "Exclude", needs=Needs.FRAMES),
        _flows("repair", "Turn Repair Off, or On Again", "U", short="Turn repair off"),
        Command("apply", "Apply the Proposals", ("Ctrl+Return",), "Apply proposals"),
        _project("apply_all", "Apply the Proposals of All Sequences", "Ctrl+Shift+Return", short="Apply all proposals"),
        Command("reviewed", "Mark This Sequence as Reviewed, or Not", ("Shift+R",)),
        None,
        Command("range_start", "Start a Range Here", ("I",)),
        Command("range_end", "End the Range Here", ("O",)),
        Command("escape", "Clear the Range and the Choice, or Leave the Masks", ("Escape",)),
        None,
        Command("cut", "Add or Remove a Cut Before This Frame", ("C",)),
        Command("reset_threshold", "Reset the Threshold to avgSM"),
    ],
    "&Objects": [
        _toggle("tool_point", "Point at Objects", "Q", "Point"),
        _toggle("tool_brush", "Brush", "H", "Brush"),
        _toggle("tool_eraser", "Eraser", "Shift+H", "Eraser"),
        Command("thinner", "Thinner Brush", ("[",)),
        Command("thicker", "Thicker Brush", ("]",)),
        _toggle("only_here", "Corrections Hold for Their Frame Only", "Shift+Q", "This frame only"),
        Command("lock", "Lock the Masks, or Unlock Them", ("Ctrl+L",), "Lock", needs=Needs.FRAMES),
        None,
        Command("new_object", "New Object", ("D",), "New"),
        Command("rename_object", "Rename", ("F2",)),
        Command("renumber_object", "Renumber"),
        Command("merge_objects", "Merge the Chosen Objects", ("Ctrl+M",), "Merge"),
        Command("split_off", "Split a Part Off"),
        Command("split_object", "Make It a New Object from This Frame On"),
        Command("end_object", "End It at This Frame"),
        Command("object_gone", "It Isn't in This Frame", ("Shift+D",)),
        Command("keep_object", "Keep Only This One"),
        Command("remove_object", "Remove the Chosen Objects", ("Shift+Del",), "Remove"),
        None,
        Command("remove_marks", "Remove This Frame's Marks", ("Shift+B",)),
        Command("remove_all_marks", "Remove All Marks, Locks and Edits to Objects"),
        _toggle("tool_ignore", "Draw a Region to Ignore"),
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
        Command("next_listed", "Next in the Review List", ("N",)),
        Command("previous_listed", "Previous in the Review List", ("P", "Shift+N")),
        Command("next_flagged", "Next Flagged Frame", ("PgDown",)),
        Command("previous_flagged", "Previous Flagged Frame", ("PgUp",)),
        Command("next_key", "Next Key Frame", ("J",)),
        Command("previous_key", "Previous Key Frame", ("Shift+J",)),
        Command("next_marked", "Next Frame with Marks", ("Shift+Y",)),
        _flows("next_candidate", "Next Candidate", "Down"),
        _flows("previous_candidate", "Previous Candidate", "Up"),
        _project("next_sequence", "Next Sequence", "Ctrl+PgDown"),
        _project("previous_sequence", "Previous Sequence", "Ctrl+PgUp"),
        None,
        _toggle("play", "Play or Pause", "Space", "Play"),
        _toggle("loop", "Loop", "L", "Loop"),
    ],
    "&View": [
        _toggle(Task.FLOWS, "Review the Flows", "Ctrl+F", "Flows", Needs.PROJECT),
        _toggle(Task.MASKS, "Mark Objects and Correct Masks", "B", "Masks", Needs.SEQUENCE),
        _toggle(Task.SHEET, "Contact Sheet", "Ctrl+T", "Contact sheet", Needs.PROJECT),
        _toggle(Task.OVERVIEW, "Overview of All Sequences", "Ctrl+D", "Data set", Needs.PROJECT),
        None,
        _toggle("contour_reference", "Contour of the Reference", "R"),
        _toggle("contour_motion", "Contour of the Motion Map", "M"),
        _toggle("contour_mask", "Contour of the True Mask", "G"),
        _toggle("final_mask", "Final Mask", "S"),
        _toggle("arrows", "Flow Arrows", "A"),
        _toggle("without_camera", "Flow Without the Camera's Motion", "Z", "No camera"),
        _toggle("wipe", "Wipe Between Two Flows", "W", "Wipe"),
        _toggle("unrepaired", "Flow Before Repair", "Shift+W", "Before repair"),
        _toggle("flicker", "Flicker with the Partner Frame", "F", "Flicker"),
        _toggle("warp_error", "Warp Error", "E", "Warp error"),
        _toggle("compare", "Compare the Two Flow Models", "V", "Compare"),
        _toggle("true_score", "Scores Against the True Masks", "T"),
        None,
        _toggle("scale_frame", "Full Color at Each Picture's Own Speed"),
        _toggle("scale_clip", "Full Color at the Clip's Speed"),
        _toggle("scale_fixed", "Full Color at a Fixed Speed…"),
        None,
        _toggle("frame_tiles", "Tiles Zoom In on a Small Object"),
        _toggle("follow", "Zoom Follows the Object", "Shift+F"),
        Command("zoom_to_object", "Zoom to the Object", ("Shift+Z",)),
        Command("zoom_in", "Zoom In", (Standard.ZoomIn, "+", "=")),
        Command("zoom_out", "Zoom Out", (Standard.ZoomOut, "-")),
        Command("fit", "Fit the Pictures and the Timeline", ("0",), "Fit"),
        None,
        _always("theme_system", "System Theme", checkable=True),
        _always("theme_light", "Light Theme", checkable=True),
        _always("theme_dark", "Dark Theme", checkable=True),
    ],
    "&Analysis": [
        _project("analyze", "Analyze This Sequence", "Ctrl+R", short="Analyze"),
        _project("analyze_all", "Analyze All Sequences", "Ctrl+Shift+R", short="Analyze all"),
        Command("try_flow", "Try Another Flow Model on the Range…", ("Shift+V",)),
        Command("segment", "Segment This Sequence", ("Ctrl+G",), "Segment", needs=Needs.SEQUENCE),
        _project("segment_all", "Segment All Sequences", "Ctrl+Shift+G", short="Segment all"),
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
    _flows(f"offset{sign}{reach}", f"Choose {sign}{reach}", f"{modifier}{reach}")
    for sign, modifier in (("+", ""), ("-", "Ctrl+"))
    for reach in DIRECT_OFFSETS
]
COMMANDS = [command for commands in MENUS.values() for command in commands if command] + _UNLISTED
SCALES = {"scale_frame": ScaleMode.FRAME, "scale_clip": ScaleMode.CLIP, "scale_fixed": ScaleMode.FIXED}
VIEW_TOGGLES = [
    each.name
    for each in MENUS["&View"]
    if each and each.checkable and each.needs == Needs.FRAME and each.name not in SCALES
]
OTHER_CONTROLS = {
    "1 … 8": "Choose the candidate that many frames on",
    "Ctrl+1 … 8": "Choose the candidate that many frames back",
    "Wheel, drag": "Zoom and pan the pictures or the timeline",
    "Shift+drag": "Select a range on the timeline",
    "Click, right-click": "On the masks: this is the object; this isn't",
    "Shift+drag, middle button": "Pan the masks",
    "Double-click": "Zoom a picture in or out, or use a candidate",
}


def build_actions(window: QMainWindow) -> dict[str, QAction]:
    actions = {command.name: _action(command, window) for command in COMMANDS}
    window.addActions(list(actions.values()))
    menus = {title: window.menuBar().addMenu(title) for title in MENUS}
    for title, commands in MENUS.items():
        for command in commands:
            if command:
                menus[title].addAction(actions[command.name])
            else:
                menus[title].addSeparator()
    return actions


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
