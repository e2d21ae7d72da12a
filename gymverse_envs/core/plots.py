"""Plots as files. Each names GymVerse in its metadata, and only such a file is ever replaced by a plot."""

from pathlib import Path
from typing import TYPE_CHECKING

from gymverse_envs.core.errors import UsageError, require_extra
from gymverse_envs.core.storage import held, written_whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = (".png", ".svg", ".pdf")
_MARK = "Drawn by GymVerse"


def check_plot_file(file: Path | None) -> None:
    """Before the work, so that none is lost."""
    if file is not None:
        require_extra("plots", "A plot", "matplotlib")
        if file.suffix.lower() not in _SUFFIXES or file.is_dir():
            raise UsageError(f"The plot must be a file that ends in {', '.join(_SUFFIXES)}; not {file}.")
        if file.exists() and not (file.is_file() and _MARK.encode() in file.read_bytes()):
            raise UsageError(f"{file} is there already, and is not marked as a plot of ours. Move it, or name another.")
        file.parent.mkdir(parents=True, exist_ok=True)


def save_plot(figure: "Figure", file: Path, dpi: int) -> None:
    with held(file, waits=True), written_whole(file, binary=True) as draft:
        figure.savefig(draft, format=file.suffix[1:].lower(), dpi=dpi, metadata={"Creator": _MARK})
