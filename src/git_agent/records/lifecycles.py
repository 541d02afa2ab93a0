"""The legal steps of every kind of record."""

from git_agent.records.lifecycle import NEW, RECORDED, Lifecycle

_SUPERSEDE = {"superseded": "supersede"}
DECISION = Lifecycle(
    "decision",
    "D",
    {
        NEW: {"open": "request"},
        "open": {
            "approved": "approve",
            "rejected": "reject",
            "revision_requested": "revise",
            "canceled": "cancel",
            **_SUPERSEDE,
        },
        "revision_requested": {"open": "reopen", "canceled": "cancel", **_SUPERSEDE},
        "approved": _SUPERSEDE,
        "rejected": _SUPERSEDE,
        "canceled": _SUPERSEDE,
    },
)

_ABANDON = {"canceled": "cancel", "superseded": "supersede"}
MISSION = Lifecycle(
    "mission",
    "M",
    {
        NEW: {"draft": "create"},
        "draft": {"active": "activate", **_ABANDON},
        "active": {"completed": "complete", "blocked": "block", **_ABANDON},
        "blocked": {"active": "resume", **_ABANDON},
    },
)

_WAIVE = {"waived": "waive"}
MILESTONE = Lifecycle(
    "milestone",
    "MS",
    {
        NEW: {"planned": "add"},
        "planned": {"in_progress": "start", **_WAIVE},
        "in_progress": {"passed": "pass", "failed": "fail", "blocked": "block", **_WAIVE},
        "blocked": {"in_progress": "start", **_WAIVE},
        "failed": {"in_progress": "start", **_WAIVE},
    },
)


_CLOSE = {"canceled": "cancel", "expired": "expire"}
# The steps without a subcommand follow from the decision's own.
WAITPOINT = Lifecycle(
    "waitpoint",
    "WP",
    {
        NEW: {"pending": "create"},
        "pending": {"released": "", "blocked": "", **_CLOSE},
        "blocked": {"pending": "", **_CLOSE},
    },
)

RUN = Lifecycle(
    "run",
    "R",
    {
        NEW: {"running": "start", "queued": "start"},
        "queued": {"running": "start", "canceled": "finish"},
        "running": {"completed": "finish", "failed": "finish", "canceled": "finish"},
    },
)

HANDOFF = Lifecycle("handoff", "H", {NEW: {RECORDED: "create"}})


# Listing the edit as a step keeps a conversation from counting as final.
CONVERSATION = Lifecycle(
    "conversation", "C", {NEW: {RECORDED: "create"}, RECORDED: {RECORDED: "link"}}
)


LIFECYCLES = {
    one.kind: one for one in (DECISION, MISSION, MILESTONE, WAITPOINT, RUN, HANDOFF, CONVERSATION)
}
