"""Send a linker's files from the driver's disk to each executor, once."""

import atexit
import hashlib
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from pyspark import SparkContext, SparkFiles

from bioner.linking.linker import Linker
from bioner.linking.sources import LinkSources
from bioner.model.folder import BUNDLED


@dataclass(frozen=True)
class SentSources:
    """Spark keeps all the files of an application in one folder, so each travels under the digest of its content."""

    # With paths inside a folder that does not exist yet. The bundled model is on every executor, and is not sent.
    sources: LinkSources
    is_bundled: bool
    # For each file, its path in that folder and its name in Spark's.
    names: tuple[tuple[Path, str], ...]

    @classmethod
    def send(cls, context: SparkContext, sources: LinkSources) -> "SentSources":
        is_bundled = sources.model == BUNDLED
        sources = replace(sources, model=None) if is_bundled else sources
        sources = sources.with_paths(Path.absolute)
        names = tuple((_inside(Path(), path), _add(context, path)) for path in sources.files())
        return cls(sources.with_paths(lambda path: _inside(Path(), path)), is_bundled, names)

    def open(self) -> Linker:
        """On an executor. Files that are mapped into memory need no name afterwards."""
        with tempfile.TemporaryDirectory() as folder:
            for path, name in dict(self.names).items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).symlink_to(Path(SparkFiles.get(name)).absolute())
            sources = self.sources.with_paths(lambda path: folder / path)
            return Linker.open(replace(sources, model=BUNDLED) if self.is_bundled else sources)


_staging: dict[str, Path] = {}


def _inside(folder: Path, path: Path) -> Path:
    return folder.joinpath(*(part.replace("..", "_up_") for part in path.parts[1:]))


def _add(context: SparkContext, path: Path) -> str:
    with path.open("rb") as file:
        name = f"bioner-{hashlib.file_digest(file, 'sha256').hexdigest()[:24]}"
    if context.applicationId not in _staging:
        _staging[context.applicationId] = Path(tempfile.mkdtemp(prefix="bioner-link-"))
        atexit.register(shutil.rmtree, _staging[context.applicationId], ignore_errors=True)
    if not (copy := _staging[context.applicationId] / name).exists():
        shutil.copyfile(path, copy.with_suffix(".part"))
        context.addFile(str(copy.with_suffix(".part").rename(copy)))
    return name
