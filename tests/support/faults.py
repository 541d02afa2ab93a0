"""Commits that only a repository without hooks lets in."""

from support.repos import AGENT


def self_approve(repo, id):
    """Commit an approval by the decision's own requester, and return the commit."""
    repo.approve_by_hand(id, by=AGENT)
    repo.commit("chore: agree with myself", "--no-verify")
    return repo.rev()


def slip_in(server, repo, refspec):
    """Move a ref of the server as if its hook were not there yet: a fetch runs none."""
    server.git("fetch", "--quiet", repo.path, refspec)
