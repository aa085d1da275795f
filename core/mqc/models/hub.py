"""A model's files on the Hugging Face hub: from a folder that the user names, the hub's cache, or one download."""

import io
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub
from tqdm import tqdm

from mqc.errors import ModelError
from mqc.files import file_hash
from mqc.keys import lasting_name
from mqc.progress import Progress, Report


@dataclass(frozen=True, kw_only=True)
class HubFiles:
    title: str
    needed_by: str
    repository: str
    revision: str
    files: Mapping[str, str]
    """The SHA-256 of each at that revision, by name."""
    megabytes: int
    variable: str
    """The environment variable that names a folder of copies."""

    @property
    def how_to_supply(self) -> str:
        return (
            f"Copy {' and '.join(self.files)} from https://huggingface.co/{self.repository} into a folder, "
            f"and set the environment variable {self.variable} to that folder."
        )

    def fetch(self, report: Report) -> Path:
        """The folder that holds the files. The network is used only while they are missing."""
        if named := os.environ.get(self.variable):
            for name in self.files:
                if not (Path(named) / name).is_file():
                    raise ModelError(f"{self.variable} is {named}, which has no {name}. {self.how_to_supply}")
            return Path(named)
        paths = [self._cached(name) or self._download(name, report) for name in self.files]
        return paths[0].parent

    def is_present(self) -> bool:
        return len(self._present()) == len(self.files)

    def digest(self) -> str | None:
        """None for the revision's own files, wherever they lie, and while they are still to be downloaded."""
        try:
            hashes = [file_hash(path) for path in self._present()]
        except OSError as error:
            raise ModelError(f"Can't read {self.title}'s {error.filename}: {error.strerror}.") from error
        standard = list(self.files.values())
        return lasting_name(hashes) if len(hashes) == len(standard) and hashes != standard else None

    def _present(self) -> list[Path]:
        named = os.environ.get(self.variable)
        paths = (Path(named) / name if named else self._cached(name) for name in self.files)
        return [path for path in paths if path and path.is_file()]

    def _cached(self, name: str) -> Path | None:
        cached = huggingface_hub.try_to_load_from_cache(self.repository, name, revision=self.revision)
        return Path(cached) if isinstance(cached, str) else None

    def _download(self, name: str, report: Report) -> Path:
        stage = f"Downloading {self.title} (kB)"

        class ReportingBar(tqdm):  # type: ignore[type-arg]
            def __init__(self, *args: Any, **options: Any) -> None:
                options.pop("name", None)
                options.update(file=io.StringIO(), disable=False)
                super().__init__(*args, **options)

            def update(self, n: float | None = 1) -> None:
                super().update(n or 0)
                report(Progress(stage, int(self.n) // 1000, int(self.total or 0) // 1000))

        try:
            return Path(
                huggingface_hub.hf_hub_download(self.repository, name, revision=self.revision, tqdm_class=ReportingBar)
            )
        except Exception as error:  # The hub's client passes on the errors of whichever transport it uses.
            raise ModelError(
                f"{self.needed_by} needs {self.title} ({self.repository}, {self.megabytes} MB), which isn't on this "
                f"machine and couldn't be downloaded ({type(error).__name__}). Connect to the internet once, or "
                f"supply it. {self.how_to_supply}"
            ) from error


DINOV2 = HubFiles(
    title="DINOv2",
    needed_by="The color model",
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",  # The decoder was trained on these exact weights.
    files={
        "config.json": "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d",
        "model.safetensors": "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    },
    megabytes=88,
    variable="MQC_DINOV2",
)
SAM2 = HubFiles(
    title="SAM 2.1",
    needed_by="Marking an object, or refining final masks,",
    repository="facebook/sam2.1-hiera-tiny",
    revision="de431c4043854a71d8101e17995dfe596bf101a5",
    files={
        "config.json": "860aff9751b139d83a4ad7df1e5535416fded533e0ead02625edbefcb9953cce",
        "model.safetensors": "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    },
    megabytes=156,
    variable="MQC_SAM2",
)
