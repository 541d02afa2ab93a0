"""Waitpoints whose time is up, without sleeping for it."""

from support.by_hand import waitpoint


def lapsed_wait(repo, decision, *options):
    """Ask, with a waitpoint that lapsed long ago. Returns the waitpoint's id."""
    repo.ask(decision, *options)
    repo.agent("waitpoint", "create", "--decision", decision, "--id", "WP-late")
    long_ago, lapse = "2020-03-01T09:30:00Z", "2020-03-02T09:30:00Z"
    repo.edit(waitpoint("WP-late"), created_at=long_ago, updated_at=long_ago, expires_at=lapse)
    repo.git("commit", "--quiet", "--all", "--amend", "--no-edit")
    return "WP-late"
