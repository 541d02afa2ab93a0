"""The places from which one redaction removes a secret."""

from pydantic import NonNegativeInt

from git_agent.records.model import Digest, Extended, Model, Text, sha256

Span = tuple[NonNegativeInt, NonNegativeInt]


class Cut(Model):
    """What to remove from one field of a record, or from one line of a page.

    It names the text and not the file's version, so it also fits a branch that added to the file.
    """

    path: Text
    text: Digest
    spans: list[Span]


class Redaction(Extended):
    salt: Text
    cuts: list[Cut]

    @property
    def needs_format_2(self) -> bool:
        return True

    @property
    def digest(self) -> str:
        return sha256(self.canonical())

    @property
    def paths(self) -> list[str]:
        return sorted({cut.path for cut in self.cuts})


def text_digest(salt: str, path: str, text: str) -> str:
    return sha256(f"{salt}\0{path}\0{text}")
