"""Fetch a benchmark's data. The folder appears only when it is whole, and a broken download is taken up again."""

import hashlib
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Sequence
from http.client import HTTPException
from pathlib import Path
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

from tqdm import tqdm

from gymverse_envs.benchmarks.searchqa.env import CORPUS_FILE
from gymverse_envs.benchmarks.searchqa.questions import SPLITS
from gymverse_envs.core.errors import UsageError, describe
from gymverse_envs.core.redaction import redacted, request_for
from gymverse_envs.core.storage import held, read_record, write_record

_FORMAT = 1
_ELSEWHERE = {"alfworld": "$ALFWORLD_DATA to its folder"}
_RECEIPT = "gymverse_data.json"
_TIMEOUT = 60
_CHUNK = 1 << 20
_ALFWORLD = "https://github.com/alfworld/alfworld/releases/download"
_HUB = "https://huggingface.co/datasets"


class Download(NamedTuple):
    url: str
    name: str
    """Where it goes in the folder; "." for a zip archive."""
    sha256: str = ""
    is_tar: bool = False
    """It is a tar archive that holds just that one file."""


def _webshop(name: str, sha256: str) -> Download:
    return Download(f"{_HUB}/YWZBrandon/webshop-data/resolve/main/{name}", name, sha256)


_REQUESTS = _webshop("items_human_ins.json", "cf78667548a71786e1d9049c24b802e48e1084ad4bb021cae56ce1f6d96954a3")
DATA: dict[str, Sequence[Download]] = {
    "alfworld": [Download(f"{_ALFWORLD}/0.4.2/json_2.1.3_tw-pddl.zip", ".")],
    "alfworld-old": [Download(f"{_ALFWORLD}/0.2.2/json_2.1.1_tw-pddl.zip", ".")],
    "webshop": [
        _webshop("items_shuffle_1000.json", "30a4765c3a327af72d9a9a95a6b2486d516f0fa1d3ecd83681901ce82a21b269"),
        _webshop("items_ins_v2_1000.json", "f88a36314a397b53b3d9c3fa5878e5f7b26d35019a51ec83fbedeca61a948f6f"),
        _REQUESTS,
    ],
    "webshop-full": [
        _webshop("items_shuffle.json", "2ef591d65df3af89e972ab72468eb82cbf124d876552d9f3678667edd620a6c8"),
        _webshop("items_ins_v2.json", "1d36af476bdb8f82a5da62bd8acdabe54cd8de2fa84010d37da5c4890feb447e"),
        _REQUESTS,
    ],
    "searchqa": [
        Download(f"{_HUB}/RUC-NLPIR/FlashRAG_datasets/resolve/main/{name}", name)
        for names in SPLITS.values()
        for name in names
    ],
    "searchqa-corpus": [
        Download(f"{_HUB}/PeterJinGo/wiki-18-corpus/resolve/main/wiki-18.jsonl.gz", CORPUS_FILE, is_tar=True)
    ],
}


def download(name: str, folder: Path, mirror: str | None = None) -> bool:
    """Returns False if the data was there already. `mirror` stands in for each address's scheme and host."""
    if mirror is not None and not mirror.lower().startswith(("http://", "https://")):
        raise UsageError("The mirror must start with http:// or https://.")
    folder = folder.resolve()
    work = folder.with_name(f".{folder.name}.{name}.part")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with held(folder, waits=True):
        if (folder / _RECEIPT).is_file() and read_record(folder / _RECEIPT, _FORMAT).get("name") == name:
            return False
        if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
            raise UsageError(f"{folder} holds something else, and is left as it is. Choose another folder with --out.")
        draft = work / "draft"
        draft.mkdir(parents=True, exist_ok=True)
        for number, item in enumerate(DATA[name]):
            url = mirror.rstrip("/") + urlsplit(item.url).path if mirror else item.url
            try:
                if item.name == "." or not (draft / item.name).exists():
                    _fetch(url, work / str(number))
                    _unpack(item, work / str(number), draft)
            except (OSError, HTTPException) as error:
                raise UsageError(
                    f"The download of {redacted(url)} stopped. {describe(error):.200} "
                    "Run the command again to resume it, or name another host with --mirror. If you have the data, "
                    f"put it in {folder}, or set {_ELSEWHERE.get(name, '$GYMVERSE_CACHE to the folder above it')}."
                ) from None
        write_record(draft / _RECEIPT, _FORMAT, {"name": name, "urls": [item.url for item in DATA[name]]})
        draft.replace(folder)
        shutil.rmtree(work)
    return True


def _fetch(url: str, part: Path) -> None:
    """A part is continued only if the server says that the file is still the one that it began."""
    version_file = part.with_suffix(".version")
    version = version_file.read_text() if part.exists() and version_file.exists() else ""
    answer = _open(url, {"Range": f"bytes={part.stat().st_size}-", "If-Range": version} if version else {})
    with answer, part.open("ab" if answer.status == 206 else "wb") as file:
        if answer.headers.get_content_type() == "text/html":
            raise OSError("The server sent a web page in place of the file.")
        version_file.write_text(answer.headers["ETag"] or answer.headers["Last-Modified"] or "")
        size = None if answer.length is None else file.tell() + answer.length
        name = url.rpartition("/")[2]
        with tqdm(desc=name, total=size, initial=file.tell(), unit="B", unit_scale=True, delay=1) as bar:
            while chunk := answer.read(_CHUNK):
                bar.update(file.write(chunk))
        if size not in (None, file.tell()):
            raise OSError(f"Only {file.tell():,} of {size:,} bytes came.")


def _open(url: str, headers: dict[str, str]) -> Any:
    try:
        return urlopen(request_for(url, headers), timeout=_TIMEOUT)
    except HTTPError as error:
        if error.code == 416 and headers:  # nothing lies beyond the part
            return _open(url, {})
        raise


def _unpack(item: Download, part: Path, draft: Path) -> None:
    target = draft / item.name
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        if item.sha256:
            with part.open("rb") as file:
                if (found := hashlib.file_digest(file, "sha256").hexdigest()) != item.sha256:
                    raise ValueError(f"Its SHA-256 is {found}, not {item.sha256}.")
        if item.name == ".":
            _unzip(part, draft)
        else:
            (_only_member(part) if item.is_tar else part).replace(target)
    except (ValueError, EOFError, zipfile.BadZipFile, tarfile.TarError, zlib.error) as error:
        part.unlink()
        if item.name == ".":
            shutil.rmtree(draft)
        raise UsageError(f"{item.url.rpartition('/')[2]} is not the file expected, and was deleted. {error}") from None


def _unzip(archive: Path, folder: Path) -> None:
    with zipfile.ZipFile(archive) as opened:
        for member in opened.namelist():
            if not (folder / member).resolve().is_relative_to(folder):
                raise ValueError(f"Its entry {member!r:.100} lies outside the folder.")
        opened.extractall(folder)


def _only_member(archive: Path) -> Path:
    """The member's own name is not used."""
    unpacked = archive.with_suffix(".unpacked")
    with tarfile.open(archive) as opened:
        member = next((member for member in opened if member.isfile()), None)
        if not (source := member and opened.extractfile(member)):
            raise ValueError("It holds no file.")
        with unpacked.open("wb") as file:
            shutil.copyfileobj(source, file)
    return unpacked
