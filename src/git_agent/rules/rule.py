"""What a rule is.

Declare a rule in the module that checks it. docs/rules.md is generated from those declarations.
"""

from enum import Enum
from typing import NamedTuple


class Scope(Enum):
    """What a rule looks at, which decides how it applies to a merge."""

    STATE = "holds in every result"
    FORWARD = "holds against every parent"
    STEP = "holds where the step is first taken"
    MESSAGE = "is about the commit message"
    GATE = "is about moving a ref"
    ADVICE = "informs a review, and never refuses"


class Rule(NamedTuple):
    id: str
    """Users' scripts match on it, so it never changes."""
    scope: Scope
    summary: str
    needs_signature: bool = False
    """Whether it asks for a signature once the policy lists an approver."""
