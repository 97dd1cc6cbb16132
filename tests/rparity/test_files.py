import os

from rparity.files import write_atomically


def test_link_is_written_through(tmp_path):
    (link := tmp_path / "latest.json").symlink_to(tmp_path / "audit.json")
    write_atomically(link, "new")
    assert link.is_symlink()
    assert (tmp_path / "audit.json").read_text() == "new"


def test_pipe_is_written_to_and_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(pipe, "new")
    assert os.read(reader, 10) == b"new"
    os.close(reader)
    assert pipe.is_fifo()
