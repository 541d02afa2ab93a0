"""Changes to review, and text that tries to be more than text."""

from support.repos import AGENT

HOSTILE = (
    "Hi @ana @team/all #12 !3 GH-4 <img src=x onerror=y> ![i](http://e.invalid/i.png) "
    "www.e.invalid :fire: `a` $x$ {0} 100%0A\r\n::error::no ##[error]no \x1b[2J\u202e\n"
    '```\n# Big\n/merge "] --> x; click n0 %%{init}%% 决定'
)
LINES = "".join(f"line {number}\n" for number in range(1, 21))


def protect(repo, key, ref="main", path="src/"):
    repo.agent("policy", "protect", ref, "--path", path, "--sign-with", key.private)


def branch(repo, name="topic", start="main"):
    repo.git("switch", "--quiet", "--create", name, start)


def on_main(repo, path, content):
    """Someone else's commit, which the branch at hand lacks."""
    repo.git("switch", "--quiet", "main")
    repo.commit_file(path, content)
    repo.git("switch", "--quiet", "-")


def ask_to_merge(repo, id="D-m", into="main", prompt="Merge it?"):
    repo.agent("decision", "request", prompt, "--merge-into", into, "--id", id, "--as", AGENT)


def propose(repo, id, path, prompt="Build it so?"):
    repo.agent("decision", "request", prompt, "--proposal", path, "--id", id, "--as", AGENT)


def findings(repo, *arguments, code=None):
    """The rule, file and line of each annotation."""
    result = repo.json("review", *arguments, code=code)
    return [(one["rule"], one["path"], one["line"]) for one in result["findings"]]


def line_with(repo, path, text):
    lines = (repo.path / path).read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if text in line)
    return number
