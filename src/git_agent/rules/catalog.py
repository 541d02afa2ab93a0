"""Every rule, by its stable id. docs/rules.md is generated from this file."""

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
    scope: Scope
    summary: str


RULES: dict[str, Rule] = {}


def _rule(id: str, scope: Scope, summary: str) -> Rule:
    RULES[id] = Rule(id, scope, summary)
    return RULES[id]


UNREADABLE = _rule("unreadable", Scope.STATE, "A record is UTF-8 and matches its schema.")
NEWER_FORMAT = _rule(
    "newer-format", Scope.STATE, "A record is in a format that this release reads."
)
TOO_LARGE = _rule("too-large", Scope.STATE, "A record stays within the limits of size and nesting.")
NOT_A_FILE = _rule(
    "not-a-file", Scope.STATE, "No record, and no folder of records, is a link or a submodule."
)
MISPLACED = _rule(
    "misplaced", Scope.STATE, "A record is kept under its own id, and beside its own mission."
)
ID_COLLISION = _rule("id-collision", Scope.STATE, "No two ids differ only in letter case.")
RECORD_DELETED = _rule("record-deleted", Scope.FORWARD, "No record is deleted or renamed.")
ILLEGAL_STEP = _rule(
    "illegal-step", Scope.FORWARD, "Legal steps lead from a record's old state to its new one."
)
IMMUTABLE_FIELD = _rule(
    "immutable-field",
    Scope.FORWARD,
    "`created_at`, `requested_by`, `expires_at`, the project's id, and the mission of a waitpoint "
    "or a run never change.",
)
RECORD_FROZEN = _rule(
    "record-frozen", Scope.FORWARD, "A record in a final state changes only by being superseded."
)
APPEND_ONLY = _rule(
    "append-only",
    Scope.FORWARD,
    "Verdict files, a run's events, command-log entries and the evidence that a milestone passed "
    "on are never taken back.",
)

MALFORMED_TRAILER = _rule(
    "malformed-trailer", Scope.MESSAGE, "A trailer of ours reads `ID FROM -> TO by ACTOR`."
)
FALSE_TRAILER = _rule(
    "false-trailer", Scope.MESSAGE, "A trailer names a step that the files show, now or earlier."
)
SKIPPED_STEP = _rule(
    "skipped-step",
    Scope.MESSAGE,
    "A new commit takes one undeclared step for each record. Merges and squashes may take more.",
)
MESSAGE_TOO_LONG = _rule(
    "message-too-long", Scope.MESSAGE, "A commit message stays within the limit of size."
)

DECISION_OPTIONS = _rule(
    "decision-options", Scope.STATE, "A decision has at least two options, all distinct."
)
DECISION_SELECTION = _rule(
    "decision-selection",
    Scope.STATE,
    "An approval selects a listed option other than `reject` or `revise`. Any other verdict "
    "selects something, and a decision with no verdict selects nothing.",
)
DECISION_RESOLVER = _rule(
    "decision-resolver",
    Scope.STATE,
    "A verdict and a supersession have a resolver and a time. An open decision has neither.",
)
DECISION_SUCCESSOR = _rule(
    "decision-successor",
    Scope.STATE,
    "A superseded decision, and no other, names an existing successor, with no cycle.",
)
SELF_APPROVAL = _rule(
    "self-approval",
    Scope.STEP,
    "The requester gives no verdict, unless they alone may approve that action, and sign it. "
    "An agent gives none by name.",
)

MISSION_ASSERTIONS = _rule(
    "mission-assertions",
    Scope.STEP,
    "Activating needs a blocking assertion for every milestone that is not optional.",
)
MISSION_WAITPOINT = _rule(
    "mission-waitpoint",
    Scope.STEP,
    "Blocking needs a pending or blocked waitpoint of the mission, and resuming needs none left.",
)
MISSION_INCOMPLETE = _rule(
    "mission-incomplete",
    Scope.STATE,
    "A completed mission has every milestone passed or waived, no waitpoint left, and passing "
    "evidence for each blocking assertion of its own and of its passed milestones.",
)
MILESTONE_DEPENDENCIES = _rule(
    "milestone-dependencies", Scope.STATE, "Dependencies exist and have no cycle."
)
MILESTONE_START = _rule(
    "milestone-start",
    Scope.STEP,
    "Starting needs an active mission, and every dependency passed or waived.",
)
MILESTONE_EVIDENCE = _rule(
    "milestone-evidence",
    Scope.STEP,
    "Passing needs an assertion, and passing evidence for each blocking one as it is worded now.",
)
MILESTONE_WAIVER = _rule(
    "milestone-waiver",
    Scope.STEP,
    "Waiving a milestone that is not optional needs an approved decision for `waive:M/MS`.",
)
UNREVIEWED = _rule(
    "unreviewed",
    Scope.STEP,
    "A reviewed assertion is attested by an approver's signature or, while the policy lists none, "
    "by someone other than the owner of the work.",
)
CONTRACT_LOCATION = _rule(
    "contract-location",
    Scope.STATE,
    "A mission and its milestones point at the mission's own `validation-contract.json`.",
)
CONTRACT_WEAKENED = _rule(
    "contract-weakened",
    Scope.FORWARD,
    "After activation, whatever could lower the bar needs an approved decision for that change.",
)

WAITPOINT_DECISION = _rule(
    "waitpoint-decision",
    Scope.STATE,
    "A waitpoint names a decision with the same gate, and moves when that decision is resolved.",
)
WAITPOINT_RELEASE = _rule(
    "waitpoint-release",
    Scope.STEP,
    "Only a valid approval, given before the waitpoint expires, releases it.",
)
WAITPOINT_CANCEL = _rule(
    "waitpoint-cancel",
    Scope.STEP,
    "Only someone who could have given the verdict cancels a blocked waitpoint, or moves it to "
    "another decision.",
)
WAITPOINT_EXPIRY = _rule(
    "waitpoint-expiry", Scope.STEP, "A waitpoint expires only once its `expires_at` has passed."
)

BAD_SIGNATURE = _rule(
    "bad-signature", Scope.STEP, "A verdict file is signed over its own content, for this project."
)
NOT_ENTITLED = _rule(
    "not-entitled",
    Scope.STEP,
    "A verdict file is signed by the approver that it names, who may approve that action.",
)
VERDICT_UNSIGNED = _rule(
    "verdict-unsigned",
    Scope.STEP,
    "Once the policy lists an approver, a verdict, or superseding one, rests on enough "
    "signatures over the question as it stands.",
)
APPROVAL_USE = _rule("approval-use", Scope.STEP, "Only a valid approval is marked as used.")
IMPORT_UNAPPROVED = _rule(
    "import-unapproved",
    Scope.STEP,
    "An import holds what its manifest lists and, once the policy lists an approver, is approved.",
)
POLICY_CHANGE = _rule(
    "policy-change",
    Scope.FORWARD,
    "Once the policy lists an approver, changing it needs a signed approval of that exact change, "
    "and an approver remains.",
)
FIRST_APPROVER = _rule(
    "first-approver",
    Scope.FORWARD,
    "A server that already has commits takes the first approver only if its administrator agrees.",
)

MERGE_GATE = _rule(
    "merge-gate",
    Scope.GATE,
    "Gated paths of a protected branch change only by whole, approved, unspent changes.",
)
EARLY_VOTE = _rule(
    "early-vote", Scope.GATE, "A key counts only after the push that brings it into the policy."
)
LATE_STEP = _rule(
    "late-step",
    Scope.GATE,
    "A step that rests on an approval reaches the default branch before that approval expires.",
)
NO_DROPPED = _rule(
    "no-dropped", Scope.GATE, "A signed no is never dropped, nor superseded without a signature."
)
REFUSED = _rule(
    "refused",
    Scope.GATE,
    "No update completes a change that was refused, unless each approval of it names that no.",
)
STOPPED = _rule(
    "stopped",
    Scope.GATE,
    "A stopped mission passes and completes nothing, and a refused waitpoint goes on waiting, "
    "until an approver lifts the no.",
)
BAR_LOWERED = _rule(
    "bar-lowered",
    Scope.GATE,
    "A mission that is past draft is weakened, waived, canceled or superseded only with a valid "
    "approval, whose use lands with it.",
)
BAR_UNMET = _rule(
    "bar-unmet",
    Scope.GATE,
    "A pass or a completion meets the bar as approved. A pass has reviews of the code that lands, "
    "and a completion has command results for that code.",
)
PINNED_FILE = _rule(
    "pinned-file",
    Scope.GATE,
    "A file that a blocking assertion is judged by changes only with an approval of that change.",
)
USE_DROPPED = _rule("use-dropped", Scope.GATE, "The mark that an approval was used is kept.")
WAITPOINT_CLOCK = _rule(
    "waitpoint-clock",
    Scope.GATE,
    "A waitpoint expires by the server's clock, and is released only by votes signed in time.",
)
RELEASE_GATE = _rule(
    "release-gate", Scope.GATE, "A protected tag needs an approval for its name and its code."
)
REWRITE_GATE = _rule(
    "rewrite-gate",
    Scope.GATE,
    "Force-pushing, moving or deleting a protected ref needs an approval for its exact tip.",
)
REF_NAME = _rule(
    "ref-name",
    Scope.GATE,
    "With an approver, no ref replaces an object, or could be taken for the default branch, a "
    "protected ref or a name of git's own.",
)
MERGE_CONFLICT = _rule(
    "merge-conflict", Scope.GATE, "A change under review merges into its base without a conflict."
)

AGED_EVIDENCE = _rule(
    "aged-evidence", Scope.ADVICE, "The code has changed since a passed milestone was tried on it."
)
PROPOSAL_EDITED = _rule(
    "proposal-edited", Scope.ADVICE, "A proposal is no longer the file that was approved."
)
PROPOSAL_DISMISSED = _rule(
    "proposal-dismissed", Scope.ADVICE, "A file changes whose proposal was rejected or superseded."
)
AUTHORISED_CHANGE = _rule("authorised-change", Scope.ADVICE, "A decision authorises this change.")
STANDING_DECISION = _rule(
    "standing-decision", Scope.ADVICE, "An approved decision is about a file that changes."
)
