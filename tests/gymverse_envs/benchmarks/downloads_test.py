import hashlib
import io
import tarfile
import zipfile
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

import gymnasium as gym
import pytest

from gymverse_envs.benchmarks import downloads
from gymverse_envs.cli.main import main
from tests.benchmark_data import ALFWORLD, SEARCHQA, WEBSHOP, write_kitchen, write_quiz, write_shop
from tests.servers import serving


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Serves `body`, or what `bodies` has for the file's name, and breaks off after `cut` bytes."""
    monkeypatch.setenv("GYMVERSE_CACHE", str(tmp_path / "cache"))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = server.bodies.get(self.path.rpartition("/")[2], server.body)
            version = f'"{hashlib.sha256(body).hexdigest()}"'
            start = int(self.headers["Range"][6:-1]) if self.headers["If-Range"] == version else 0
            server.requests.append((self.path, start))
            self.send_response(416 if start >= len(body) else 206 if start else server.status)
            for name, value in {"Content-Length": len(body) - start, "ETag": version, **server.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body[start : server.cut])

    with serving(Handler) as server:
        vars(server).update(body=b"{}", bodies={}, requests=[], cut=None, status=200, headers={})
        server.fetch = lambda *words: main(["data", *words, "--mirror", server.url])
        yield server


def zipped(members):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as opened:
        for name, content in members.items():
            opened.writestr(name, content)
    return archive.getvalue()


@pytest.fixture
def games(tmp_path):
    path = write_kitchen(tmp_path / "source")
    return zipped({str(path.relative_to(tmp_path / "source")): path.read_bytes()})


def test_a_broken_download_leaves_nothing_and_resumes(mirror, games, tmp_path, capsys):
    mirror.body, mirror.cut = games, 1000
    assert mirror.fetch("ALFWorld") == 2
    assert "again to resume" in capsys.readouterr().err
    assert not (tmp_path / "cache/alfworld").exists()
    mirror.cut = None
    assert [mirror.fetch("alfworld") for _ in range(2)] == [0, 0]
    path = urlsplit(downloads.DATA["alfworld"][0].url).path
    assert mirror.requests == [(path, 0), (path, 1000)]
    assert gym.make(ALFWORLD).unwrapped.num_tasks == 1
    assert not list(tmp_path.glob("cache/.*.part"))


def test_data_that_you_have_is_not_fetched_and_a_failure_says_where_to_put_it(
    mirror, games, tmp_path, monkeypatch, capsys
):
    mirror.body, mirror.cut = games, 1000
    assert mirror.fetch("alfworld", "--if-missing") == 2
    assert f"put it in {tmp_path}/cache/alfworld, or set $ALFWORLD_DATA" in capsys.readouterr().err
    write_kitchen(tmp_path / "mine")
    monkeypatch.setenv("ALFWORLD_DATA", str(tmp_path / "mine"))
    assert (mirror.fetch("alfworld", "--if-missing"), len(mirror.requests)) == (0, 1)


def test_a_file_that_has_changed_is_fetched_from_its_start(mirror, games):
    mirror.body, mirror.cut = b"x" * 2000, 1000
    mirror.fetch("alfworld")
    mirror.body, mirror.cut = games, None
    assert (mirror.fetch("alfworld"), mirror.requests[1][1]) == (0, 0)


@pytest.mark.parametrize("name", ["../../../escaped", "{}/escaped"])
def test_an_archive_stays_in_its_folder(mirror, tmp_path, name, capsys):
    mirror.body = zipped({"fine": "", name.format(tmp_path): ""})
    assert mirror.fetch("alfworld") == 2
    assert "outside the folder" in capsys.readouterr().err
    assert not [*tmp_path.rglob("escaped"), *tmp_path.rglob("fine")]


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("webshop", {}, "SHA-256"),
        ("alfworld", {}, "not a zip file"),
        ("searchqa-corpus", {}, "not the file expected"),
        ("searchqa", {"status": 404}, "404"),
        ("searchqa", {"headers": {"Content-Type": "text/html"}}, "a web page"),
        ("webshp", {}, "Did you mean webshop?"),
    ],
)
def test_what_is_not_the_data_is_refused(mirror, tmp_path, capsys, name, changes, message):
    vars(mirror).update(changes)
    assert mirror.fetch(name) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "cache" / name).exists()


def test_a_folder_in_use_is_left_alone(mirror, tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    assert (mirror.fetch("searchqa", "--out", str(tmp_path)), mirror.requests) == (2, [])


def test_webshop_plays_once_downloaded(mirror, tmp_path, monkeypatch):
    mirror.bodies = {
        path.name.replace("_3", "_1000"): path.read_bytes() for path in write_shop(tmp_path / "s").iterdir()
    }
    listed = [
        one._replace(sha256=hashlib.sha256(mirror.bodies[one.name]).hexdigest()) for one in downloads.DATA["webshop"]
    ]
    monkeypatch.setitem(downloads.DATA, "webshop", listed)
    assert mirror.fetch("webshop") == 0
    assert gym.make(WEBSHOP, split="all").unwrapped.num_tasks == 4


def test_search_qa_plays_once_downloaded(mirror, tmp_path):
    files = write_quiz(tmp_path)
    with tarfile.open(tmp_path / "corpus.gz", "w:gz") as archive:
        archive.add(files["corpus"], "../../escaped")
    mirror.body = (tmp_path / "questions.jsonl").read_bytes()
    mirror.bodies = {"wiki-18.jsonl.gz": (tmp_path / "corpus.gz").read_bytes()}
    assert (mirror.fetch("searchqa"), mirror.fetch("searchqa-corpus")) == (0, 0)
    env = gym.make(SEARCHQA, split="test")
    assert (env.unwrapped.num_tasks, env.reset(options={"task": 13})[1]["task_type"]) == (14, "bamboogle")
    assert "River Ash" in env.step("search river")[0]
    assert not list(tmp_path.rglob("escaped"))
    (tmp_path / "cache/searchqa-corpus").rename(tmp_path / "elsewhere")
    env = gym.make(SEARCHQA, data_dir=tmp_path / "elsewhere")
    env.reset(seed=0)
    assert "River Ash" in env.step("search river")[0]
