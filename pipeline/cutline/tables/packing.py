"""Opening a file that may be packed in gzip or zip, and bounding what it unpacks to."""

import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import pyarrow as pa

from cutline.errors import InputError

MAX_UNPACKED, MAX_PACKING_RATIO = 1 << 30, 200


def magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def check_unpacked(name: str, packed: int, unpacked: int, remedy: str = "Unpack it first.") -> None:
    if unpacked > max(MAX_UNPACKED, MAX_PACKING_RATIO * packed):
        raise InputError(f"{name} unpacks to over 1 GB and {MAX_PACKING_RATIO} times its size. {remedy}")


@dataclass(frozen=True)
class TextFile:
    """A plain or gzipped file, or one `member` of a zip."""

    path: Path
    member: str | None = None

    @property
    def name(self) -> str:
        return f"{self.member} in {self.path.name}" if self.member else self.path.name

    @property
    def suffix(self) -> str:
        return PurePosixPath((self.member or self.path.name).lower().removesuffix(".gz")).suffix

    def open(self) -> pa.NativeFile:
        if self.member is None:
            return pa.input_stream(self.path, compression="gzip" if magic(self.path)[:2] == b"\x1f\x8b" else None)
        with zipfile.ZipFile(self.path) as archive:
            return pa.input_stream(archive.open(self.member))


def zip_members(path: Path) -> list[str]:
    """The files in a zip, without folders and hidden ones."""
    with zipfile.ZipFile(path) as archive:
        check_unpacked(path.name, path.stat().st_size, sum(member.file_size for member in archive.infolist()))
        names = archive.namelist()
    return [name for name in names if not name.endswith("/") and not PurePosixPath(name).name.startswith(".")]
