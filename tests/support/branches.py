"""Two clones of one server, and the ways in which their work meets."""

from dataclasses import dataclass

from support.repos import Repo

WAYS = ("merge into main", "merge main in", "rebase")


@dataclass
class Team:
    """`main` works on the default branch. `side` has the hooks, and works on `topic`."""

    main: Repo
    side: Repo
    server: Repo

    @classmethod
    def of(cls, repo, server):
        repo.push()
        side = server.clone(server.path.parent / "side", hooks=True)
        side.git("config", "user.email", "cy@example.com")
        side.git("switch", "--quiet", "-c", "topic")
        return cls(repo, side, server)

    def sync(self):
        self.main.push()
        self.side.git("fetch", "--quiet")

    def meet(self, way):
        """Bring the two together in `side`, and return git's exit code."""
        self.sync()
        side = self.side
        if way == "merge main in":
            return side.git("merge", "--no-edit", "origin/main", code=None).code
        if way == "rebase":
            return side.git("pull", "--rebase", "origin", "main", code=None).code
        side.git("switch", "--quiet", "-C", "main", "origin/main")
        patches = side.git("format-patch", "--stdout", "main..topic").out
        commands = {
            "merge into main": ("merge", "--no-ff", "--no-edit", "topic"),
            "cherry-pick": ("cherry-pick", "main..topic"),
            "am": ("am", "--3way"),
            "squash": ("merge", "--squash", "topic"),
        }
        return side.git(*commands[way], input=patches, code=None).code

    def settle(self, way):
        """Meet, follow what `resolve` says until git is done, and land. Returns what it did."""
        is_stopped, actions = self.meet(way) or way == "squash", []
        for _ in range(10):
            answer = self.side.json("resolve")
            actions += [f"{one['id']}: {one['action']}" for one in answer["actions"]]
            if not is_stopped:
                self.land()
                return actions
            is_stopped = self.side.git(*answer["next"].split()[1:], code=None).code
        raise AssertionError(self.side.git("status").text)

    def land(self):
        """The server takes `side` as the default branch, and every clone tells the same story."""
        assert self.side.status() == ""
        self.side.push("HEAD:main")
        self.main.git("pull", "--quiet", "--ff-only")
        assert self.main.json("verify")["findings"] == []
        assert self.main.json("log") == self.side.json("log")

    def squash(self, branch, message):
        """As a forge does it, on the default branch and with no hook."""
        self.side.push(branch)
        self.main.git("fetch", "--quiet")
        self.main.git("merge", "--squash", "-X", "theirs", f"origin/{branch}")
        self.main.commit(message)
        self.sync()
        assert self.main.json("verify")["findings"] == []

    def github_message(self, commits):
        """Every message in full, oldest first, each as an item of a list."""
        listed = self.side.git("log", "--reverse", "--format=* %B", commits).out
        return f"Move the queue (#7)\n\n{listed}---------\n\nCo-authored-by: Cy <cy@example.com>"


def story(repo, id):
    """A record's steps, oldest first and without edits."""
    return [
        f"{one['to']} by {one['actor']}"
        + "".join(f" ({mark})" for mark in ("inferred", "illegal", "repair") if one.get(mark))
        for one in reversed(repo.json("log", id))
        if one["id"] == id and one["from"] != one["to"]
    ]


def milestones(repo, id="M-x"):
    listed = repo.read_json(f".agent/missions/{id}/mission.json")["milestones"]
    return {one["milestone_id"]: (one["title"], one["status"]) for one in listed}


def text(repo, name, id="M-x"):
    return (repo.path / ".agent/missions" / id / name).read_bytes().decode()
