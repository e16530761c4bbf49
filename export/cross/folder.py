"""The folder that steerwake build writes into, and what a second build may change there."""

import json
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from steerwake.core.errors import InputError, notices
from steerwake.core.files import digest_of
from steerwake.core.outputs import RECORD, Outputs, would_be_lost
from steerwake.export.cross.first_release import COPIED_FILES, GENERATED_FILES

FOOTPRINT = "footprint.json"
# Files that users are meant to adapt. Everything else must match the model and the library.
_ADAPTABLE = re.compile(r"kit/examples/.*|kit/toolchain\.cmake|packaging/.*")


def names_under(folder: Path) -> list[str]:
    """The path of every file in `folder`, relative to it."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in files)


class BuildFolder:
    """A folder that is new, empty, or holds an earlier build for the same target."""

    def __init__(self, folder: Path, target: str) -> None:
        self._folder = folder
        self._outputs = Outputs(folder, "build", self._is_from_first_release)
        if folder.is_file():
            raise InputError(f"{folder}: is a file; give a folder")
        holds_files = any(path.name != RECORD for path in folder.glob("*"))
        if holds_files and not self._holds_build_for(target):
            raise InputError(
                f"{folder}: holds other files, which could be lost; choose a new folder"
            )

    def check(self) -> None:
        """Refuses if a generated file was edited, even one that the new build no longer has."""
        for name in names_under(self._folder):
            if self._was_built(name) and not _ADAPTABLE.fullmatch(name):
                self._outputs.claim(self._folder / name)

    def claim(self, names: Iterable[str]) -> None:
        """Refuses if a file of the user's has the name of one that the build must write."""
        self._outputs.claim(
            *(self._folder / name for name in names if not _ADAPTABLE.fullmatch(name))
        )

    def update_from(self, built: Path) -> None:
        """Copies in the finished build at `built`, and removes what only earlier builds had."""
        names = names_under(built)
        self.claim(names)
        # The footprint marks the folder as a build, so that an interrupted one can be repeated.
        for name in sorted(names, key=lambda name: name != FOOTPRINT):
            path = self._folder / name
            if _ADAPTABLE.fullmatch(name) and would_be_lost(path, self._outputs.is_own):
                notices.warning("%s: kept, as you have edited it; remove it to get a new one", path)
                continue
            with self._outputs.replacing(path) as draft:
                shutil.copy(built / name, draft)
        # The kit's CMake compiles every source that it finds, so those of earlier builds must go.
        for name in set(names_under(self._folder)) - set(names):
            path = self._folder / name
            # A name alone is too little to delete by: users build their own libsteerwake.a.
            has_checksum = name in COPIED_FILES or self._outputs.wrote_earlier(path)
            if has_checksum and self._outputs.is_own(path):
                path.unlink()

    def _holds_build_for(self, target: str) -> bool:
        footprint = self._folder / FOOTPRINT
        try:
            return bool(json.loads(footprint.read_bytes())["target"] == target)
        except FileNotFoundError:
            return self._outputs.wrote_earlier(footprint)
        except (ValueError, KeyError, TypeError):
            return False

    def _was_built(self, name: str) -> bool:
        in_first_release = name in COPIED_FILES or bool(GENERATED_FILES.fullmatch(name))
        return in_first_release or self._outputs.wrote_earlier(self._folder / name)

    def _is_from_first_release(self, path: Path) -> bool:
        name = path.relative_to(self._folder).as_posix()
        if name in COPIED_FILES:
            return digest_of(path).startswith(COPIED_FILES[name])
        return bool(GENERATED_FILES.fullmatch(name))
