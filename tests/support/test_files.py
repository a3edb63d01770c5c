import errno
import gzip
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from verify.kernel.errors import Malformed
from verify.support.files import CERTIFICATE, JUNIT, NET, Output, check_outputs

OLD, NEW = b"<testsuites>old</testsuites>", b"<testsuites/>"


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(errno.ENOSPC, "No space left on device"), Malformed), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch, fault, raised):
    Output(path := tmp_path / "new" / "file", JUNIT).write(OLD)

    def fail(descriptor):
        raise fault

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised, match="file: cannot be written: No space" if raised is Malformed else None):
        Output(path, JUNIT).write(NEW)
    assert path.read_bytes() == OLD and list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("kind", "content", "replaced"),
    [
        (JUNIT, b"", True),
        (JUNIT, b"\xef\xbb\xbf<?xml version='1.0'?>\r\n<testsuite name='x'/>", True),
        (JUNIT, b"<?xml version='1.0'?><pom><testsuites/></pom>", False),
        (JUNIT, b"x", False),
        (JUNIT, gzip.compress(OLD), False),
        (NET, b'{\n  "format": "looped-net/1"}', True),
        (NET, b'{"notes": {"format": "looped-net/1"}}', False),
        (CERTIFICATE, gzip.compress(b'{"format":"certificate/1","nodes":[["Nu'), True),
        (CERTIFICATE, gzip.compress(b'{"format":"looped-net/1"}'), False),
    ],
    ids=range(9),
)
def test_only_an_empty_file_or_one_of_the_same_kind_is_replaced(tmp_path, kind, content, replaced):
    (path := tmp_path / "file").write_bytes(content)
    if replaced:
        Output(path, kind).write(NEW)
    else:
        with pytest.raises(Malformed, match=f"it is not {kind.name}, so it is left as it is"):
            Output(path, kind).write(NEW)
        assert path.read_bytes() == content
        Output(path, kind, force=True).write(NEW)
    assert path.read_bytes() == NEW


@pytest.mark.parametrize(
    "setup",
    [
        "true",
        "cp old out; chmod 600 out",
        "cp old out; chmod 444 out",
        "cp old out; chmod 775 out; chown 12345:12345 out",
        "cp old out; chmod 555 .",
        "chmod 555 .",
        "ln -s old out",
        "ln -s absent out",
        "ln -s out out",
        "ln -s /dev/null out",
        "ln old out",
        "mkdir out",
    ],
)
def test_a_file_is_treated_as_a_shell_treats_it(tmp_path, setup):
    def state(folder):
        files = {path: path.lstat() for path in folder.iterdir()}
        return {p.name: (s.st_mode, s.st_uid, s.st_gid, p.is_file() and p.read_bytes()) for p, s in files.items()}

    for folder in (ours := tmp_path / "ours", shells := tmp_path / "shell's"):
        folder.mkdir()
        (folder / "old").write_bytes(OLD)
        subprocess.run(["sh", "-c", setup], cwd=folder, capture_output=True)
    written = subprocess.run(["sh", "-c", "cat > out"], cwd=shells, input=NEW, capture_output=True).returncode == 0
    output = Output(ours / "out", JUNIT)
    assert bool(output.refusal()) != written
    if written:
        output.write(NEW)
    assert state(ours) == state(shells)


def test_a_pipe_is_written_into_and_never_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    check_outputs(output := Output(pipe, JUNIT))
    with ThreadPoolExecutor() as threads:
        read = threads.submit(pipe.read_bytes)
        output.write(NEW)
    assert read.result() == NEW and pipe.is_fifo()


@pytest.mark.parametrize(
    ("first", "second"), [("a", "a"), ("a", "A"), ("a", "a/b"), ("a", "link"), ("empty", "twin"), ("a", "d/../a")]
)
def test_two_outputs_never_share_a_place(tmp_path, first, second):
    (tmp_path / "link").symlink_to("a")
    (tmp_path / "empty").touch()
    (tmp_path / "twin").hardlink_to(tmp_path / "empty")
    with pytest.raises(Malformed, match="two outputs"):
        check_outputs(Output(tmp_path / first, JUNIT), None, Output(tmp_path / second, NET))
