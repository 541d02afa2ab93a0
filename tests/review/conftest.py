import pytest

from support.reviews import LINES, protect


@pytest.fixture
def gated(signed, ana):
    """Ana approves every change to src/ on main. Name it before `server`."""
    signed.commit_file("src/app.py", LINES)
    signed.git("config", "agent.signingKey", ana.private)
    protect(signed, ana)
    return signed
