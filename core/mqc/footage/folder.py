"""A folder of frames."""

from pathlib import Path

from mqc.footage.listing import list_frames
from mqc.footage.reader import SURVEY_RULES, Decoding
from mqc.footage.stills import StillsReader
from mqc.keys import digest, file_stamps


class FolderReader(StillsReader):
    def __init__(self, folder: Path, decoding: Decoding | None = None) -> None:
        self.files = list_frames(folder)
        self.stems = [file.stem for file in self.files]
        super().__init__([(file, None) for file in self.files], decoding)

    def stamp(self) -> str:
        # A dangling link is a bad frame for the scan to name, not a reason to refuse the rest.
        return digest(file_stamps([file for file in self.files if file.exists()]), len(self.files), SURVEY_RULES)
