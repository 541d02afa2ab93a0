"""Trees that git stores without complaint, and that `git commit` would never make."""

import pytest

from git_agent.errors import CannotRun
from git_agent.git.process import Git
from git_agent.git.repository import Repository


@pytest.fixture
def read_tree(plain):
    """Stores a tree of these entries as they are spelled, and reads it back."""
    repo = Repository(Git.here().elsewhere(plain.path))

    def read(*entries):
        raw = (f"{entry}\0".encode() + bytes.fromhex(plain.rev(to)) for entry, to in entries)
        file = plain.write("raw", b"".join(raw))
        oid = plain.git("hash-object", "-w", "-t", "tree", "--literally", file).out.strip()
        return repo.snapshot(oid).tree

    yield read
    repo.store.close()


def test_odd_modes_mean_what_they_do_to_git(read_tree):
    tree = read_tree(("100664 file", "HEAD:README.md"), ("040755 src", "HEAD:"))

    modes = {path: file.mode for path, file in tree.files()}
    assert modes == {"file": "100644", "src/README.md": "100644"}


@pytest.mark.parametrize("names", [["twice", "twice"], ["src/file"]])
def test_a_tree_that_could_check_out_as_something_else_is_refused(read_tree, names):
    with pytest.raises(CannotRun, match="malformed"):
        read_tree(*((f"100644 {name}", "HEAD:README.md") for name in names)).file("twice")
