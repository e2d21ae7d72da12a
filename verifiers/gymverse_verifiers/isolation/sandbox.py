"""Run untrusted Python under bubblewrap.

The process gets its own namespaces, and an empty read-only root that shows only the system's libraries, Python and
the code under test. A seccomp filter keeps it to one process, which makes its memory limit a limit on everything.
RLIMIT_NPROC would not do, since it does not bind root.
"""

import errno
import os
import platform
import shutil
import site
import struct
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from gymverse_envs import UsageError
from gymverse_envs.core import installed

MEMORY_BYTES = 1 << 30
SCRATCH_BYTES = 16 << 20
OUTPUT_BYTES = 1 << 20
LIMITS = {"RLIMIT_AS": MEMORY_BYTES, "RLIMIT_FSIZE": SCRATCH_BYTES, "RLIMIT_NOFILE": 64, "RLIMIT_CORE": 0}

_SCRATCH = "/tmp/scratch"
_SYSTEM = ("/usr/lib", "/usr/lib64", "/lib", "/lib64", "/etc/ld.so.cache")
_AUDIT_ARCH = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
# Each call's number on those two: what starts a process, reaches a network, or holds memory that RLIMIT_AS misses.
_DENIED = {
    "clone": (56, 220),
    "clone3": (435, 435),
    "fork": (57, 220),
    "vfork": (58, 220),
    "unshare": (272, 97),
    "socket": (41, 198),
    "socketpair": (53, 199),
    "io_uring_setup": (425, 425),
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
}


def require_sandbox(alternative: str) -> None:
    if problem := sandbox_problem():
        raise UsageError(
            f"The sandbox is not available: {problem}. It needs Linux, with user namespaces allowed, and bubblewrap "
            f"0.8 or later (apt-get install bubblewrap). {alternative}"
        )


@cache
def sandbox_problem() -> str:
    """Why there is no sandbox on this machine, or nothing."""
    if not shutil.which("bwrap"):
        return "bwrap is not on the PATH"
    if platform.machine() not in _AUDIT_ARCH:
        return f"it has no filter for {platform.machine()}"
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with start(["-c", "import gymverse_verifiers"], (), {}, **pipes) as process:
        said = process.communicate()[0].decode(errors="replace").strip().rpartition("\n")[2]
    return (said or f"bwrap ended with status {process.returncode}") if process.returncode else ""


def start(
    arguments: Sequence[str], readable: Iterable[str], variables: Mapping[str, str], **options: Any
) -> subprocess.Popen[bytes]:
    """Start Python with these arguments. It sees `readable` and `variables`, and nothing else of the user's."""
    python = os.path.realpath(sys.executable)
    packages = {
        "gymverse_envs",
        "gymverse_verifiers",
        *(item.module.partition(".")[0] for item in installed().values()),
    }
    ours = [Path(str(files(package))) for package in sorted(packages)]
    libraries = [path for path in sys.path if Path(path).name in ("site-packages", "dist-packages")]
    libraries = list(dict.fromkeys([*libraries, *site.getsitepackages()]))
    shared_objects = str(Path(sys.base_prefix, "lib"))
    settings = {
        **variables,
        "HOME": _SCRATCH,
        "TMPDIR": _SCRATCH,
        "LD_LIBRARY_PATH": shared_objects,
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        "PYTHONUTF8": "1",
        "PYTHONHOME": sys.base_prefix,
        "PYTHONPATH": os.pathsep.join([*libraries, *(str(folder.parent) for folder in ours)]),
    }
    command = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--unshare-user", "--die-with-parent"]
    command += ["--new-session", "--cap-drop", "ALL", "--hostname", "sandbox", "--dev", "/dev"]
    command += ["--size", str(SCRATCH_BYTES), "--tmpfs", _SCRATCH, "--chdir", _SCRATCH]
    for path in (*_SYSTEM, shared_objects, sysconfig.get_path("stdlib"), python, *libraries, *ours, *readable):
        command += ["--ro-bind-try", str(path), str(path)]
    command += ["--remount-ro", "/dev", "--remount-ro", "/"]
    for name, value in settings.items():
        command += ["--setenv", name, value]
    with tempfile.TemporaryFile() as program:
        program.write(_filter())
        program.seek(0)
        command += ["--seccomp", str(program.fileno()), "--", python, "-S", "-B", *arguments]
        return subprocess.Popen(command, env={}, pass_fds=[program.fileno()], **options)


def _filter() -> bytes:
    """A classic BPF program. A jump counts the instructions that it skips."""
    load, if_equal, if_at_least, answer = 0x20, 0x15, 0x35, 0x06
    allow, deny, x32_calls = 0x7FFF0000, 0x00050000 | errno.EPERM, 0x40000000
    column = list(_AUDIT_ARCH).index(platform.machine())
    denied = [numbers[column] for numbers in _DENIED.values()]
    program = [
        (load, 0, 0, 4),  # the architecture
        (if_equal, 0, len(denied) + 3, _AUDIT_ARCH[platform.machine()]),
        (load, 0, 0, 0),  # the call's number
        (if_at_least, len(denied) + 1, 0, x32_calls),
        *((if_equal, len(denied) - index, 0, number) for index, number in enumerate(denied)),
        (answer, 0, 0, allow),
        (answer, 0, 0, deny),
    ]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)
