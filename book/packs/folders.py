"""Writing a pack into a folder in which someone may have worked since."""

import json
from hashlib import sha256
from pathlib import Path

from packs.documents import Files

MANIFEST = ".written.json"  # the digest of each file as it was last written


def write(folder: Path, files: Files) -> None:
    """Bring the folder up to date, but keep each file that was changed or added by hand."""
    manifest = folder / MANIFEST
    written = json.loads(manifest.read_text("utf-8")) if manifest.exists() else {}
    for name in sorted(written.keys() | files.keys()):
        path = folder / name
        ours = (written.get(name), _digest(files.get(name, b"")))
        if path.exists() and _digest(path.read_bytes()) not in ours:
            print(f"{path} was changed and is kept: delete it to have it written again")
        elif name in files:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(files[name])
            written[name] = _digest(files[name])
        else:
            path.unlink(missing_ok=True)
            del written[name]
    manifest.write_text(json.dumps(written, indent=1), "utf-8")


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()
