"""Run a generated workflow on this machine, with `act` and no container or download."""

import json
import os
import re
import sys
from pathlib import Path

from support.process import needs, run_program

# Stands in for the download: the new environment gets the git-agent that is under test.
_PYTHON = f"""#!/bin/sh
mkdir -p "$4/bin"
ln -s {Path(sys.executable).parent}/git-agent "$4/bin/"
printf '#!/bin/sh\\necho "pip $* beside" *\\n' > "$4/bin/pip"
chmod +x "$4/bin/pip"
"""
# Like the real one, it fetches every branch, and keeps no credential and no origin/HEAD.
_CHECKOUT = """
inputs: {ref: {}, fetch-depth: {}, persist-credentials: {}}
runs:
  using: composite
  steps:
    - shell: bash
      env: {REF: "${{ inputs.ref || 'refs/pull/1/head' }}"}
      run: |
        git init --quiet
        git remote add origin "$ORIGIN"
        git fetch --quiet "$CHECKOUT_FROM" "$REF" '+refs/heads/*:refs/remotes/origin/*'
        git checkout --quiet --detach FETCH_HEAD
"""


def runner_machine(folder):
    """Return the variables of a machine with no git identity, and no git agent yet."""
    tools = folder / "runner-bin"
    tools.mkdir(exist_ok=True)
    (tools / "python3").write_text(_PYTHON)
    (tools / "python3").chmod(0o755)
    folders = [f for f in os.environ["PATH"].split(os.pathsep) if not Path(f, "git-agent").exists()]
    return {
        "PATH": os.pathsep.join([str(tools), *folders]),
        "HOME": str(tools),
        "TMPDIR": str(folder),
    }


def act(repo, workflow, event, payload, token, **variables):
    """`variables` name the forge, with ORIGIN and CHECKOUT_FROM for the checkout."""
    needs("act")
    folder = repo.path.parent
    action = folder / "checkout"
    action.mkdir(exist_ok=True)
    (action / "action.yml").write_text(_CHECKOUT)
    (folder / "event.json").write_text(json.dumps(payload))
    (checkout,) = re.findall(r"actions/checkout@\w+", (repo.path / workflow).read_text())
    command = [
        *("act", event, "--workflows", workflow, "--eventpath", folder / "event.json"),
        *("--platform", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-"),
        *(
            "--defaultbranch",
            "main",
            "--no-cache-server",
            "--no-skip-checkout",
            "--secret",
            f"GITHUB_TOKEN={token}",
        ),
        *("--local-repository", f"{checkout}={action}"),
        *(f"--env={name}={value}" for name, value in variables.items()),
    ]
    return run_program(
        command, repo.path, runner_machine(folder) | {"ACT_DISABLE_VERSION_CHECK": "1"}
    )


def request_event(number=1, base="main"):
    pull = {"number": number, "base": {"ref": base}, "head": {"ref": "topic"}}
    return {"pull_request": pull, "repository": {"default_branch": "main"}}
