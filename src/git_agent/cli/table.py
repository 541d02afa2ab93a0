"""The table of top-level commands. A command's module is imported only when it runs."""

from importlib import import_module
from typing import NamedTuple

import click


class LazyCommand(NamedTuple):
    """What is known of a command without importing it. A test keeps this true."""

    place: str
    """The module under `git_agent`, and the command's name in it."""
    summary: str
    """The first sentence of the command's help, so that `-h` imports nothing."""
    has_tools: bool = False
    """Whether the MCP server needs to import it."""

    def load(self) -> click.Command:
        module, _, name = self.place.partition(":")
        command: click.Command = getattr(import_module(f"git_agent.{module}"), name)
        return command


SECTIONS = {
    "Every day": {
        "next": LazyCommand(
            "missions.next_command:next_command",
            "List the milestones that are ready for you, or start one.",
            has_tools=True,
        ),
        "submit": LazyCommand(
            "submit.command:submit_command",
            "Check this branch's work, get it approved, and land it.",
            has_tools=True,
        ),
        "ask": LazyCommand(
            "decisions.ask_command:ask_command",
            "Ask a person, and wait for the answer.",
            has_tools=True,
        ),
        "inbox": LazyCommand(
            "views.inbox_command:inbox_command",
            "List the questions and reviews that wait for you on any branch, oldest first.",
        ),
        "approve": LazyCommand(
            "decisions.vote_commands:approve_command", "Say yes to questions, from any branch."
        ),
        "reject": LazyCommand(
            "decisions.vote_commands:reject_command", "Say no to questions, from any branch."
        ),
        "status": LazyCommand(
            "views.status_command:status_command",
            "Show who has each milestone, what waits for a verdict, and what enforces the gates.",
            has_tools=True,
        ),
    },
    "Set up": {
        "init": LazyCommand(
            "setup.init_command:init_command", "Commit the policy, and install the hooks."
        ),
        "hooks": LazyCommand(
            "setup.hook_commands:hooks_group", "Install the hooks that refuse illegal changes."
        ),
        "deinit": LazyCommand(
            "setup.deinit:deinit_command", "Remove the hooks and settings, and keep the records."
        ),
        "policy": LazyCommand(
            "policy.commands:policy_group",
            "Say who may approve what, and which refs need an approval.",
        ),
        "import": LazyCommand(
            "importer.commands:import_command",
            "Take in an existing .agent folder, or a folder of ADRs.",
        ),
        "integrate": LazyCommand(
            "setup.integrate_command:integrate_command",
            "Set up coding agents: instructions, the MCP server and hooks.",
        ),
        "demo": LazyCommand(
            "cli.demo:demo_command", "Walk through the main job in a scratch repository."
        ),
        "completion": LazyCommand(
            "cli.completion:completion_command",
            "Print the script that completes commands and ids in a shell.",
        ),
    },
    "Record": {
        "decision": LazyCommand(
            "decisions.commands:decision_group",
            "Ask a person, and record the answer.",
            has_tools=True,
        ),
        "mission": LazyCommand(
            "missions.mission_commands:mission_group",
            "Plan long work, and take it to completion.",
            has_tools=True,
        ),
        "milestone": LazyCommand(
            "missions.milestone_commands:milestone_group",
            "Advance one part of a mission.",
            has_tools=True,
        ),
        "contract": LazyCommand(
            "missions.contract_commands:contract_group",
            "Say what a mission or a milestone is judged by.",
            has_tools=True,
        ),
        "waitpoint": LazyCommand(
            "decisions.waitpoint_commands:waitpoint_group",
            "Hold work up until a decision is made.",
            has_tools=True,
        ),
    },
    "Work": {
        "resume": LazyCommand(
            "views.resume:resume_command",
            "Print all that a new agent needs, in under 8,000 characters.",
            has_tools=True,
        ),
        "sync": LazyCommand(
            "merge.sync:sync_command", "Bring this branch and the board in step.", has_tools=True
        ),
        "wait": LazyCommand(
            "decisions.wait:wait_command",
            "Block until a decision, or a waitpoint's, has a verdict.",
            has_tools=True,
        ),
        "run": LazyCommand(
            "runs.commands:run_group",
            "Keep the journal of one sitting of an agent.",
            has_tools=True,
        ),
        "handoff": LazyCommand(
            "runs.handoff_commands:handoff_group",
            "Leave work to another agent, or take it up.",
            has_tools=True,
        ),
        "conversation": LazyCommand(
            "runs.conversation_commands:conversation_group",
            "File everyday decisions and finished missions under a topic.",
        ),
        "mcp": LazyCommand(
            "cli.mcp:mcp_command", "Serve this repository to an MCP client, over stdin and stdout."
        ),
    },
    "Read": {
        "list": LazyCommand(
            "views.list:list_command", "List records, oldest first.", has_tools=True
        ),
        "show": LazyCommand("views.show:show_command", "Show one record.", has_tools=True),
        "search": LazyCommand(
            "views.search.command:search_command",
            "Find words in questions, reasons, answers, comments, notes and handoffs.",
            has_tools=True,
        ),
        "log": LazyCommand(
            "log.commands:log_command", "Show what happened, newest first, from the commits alone."
        ),
        "why": LazyCommand(
            "views.why_command:why_command",
            "Name the decisions and milestones behind a file or a line.",
        ),
        "serve": LazyCommand(
            "serve.command:serve_command", "Answer questions in a browser, and sign with a passkey."
        ),
        "report": LazyCommand(
            "views.report.document:report_command",
            "Write one HTML page of the whole project, which works offline.",
        ),
    },
    "Check and mend": {
        "verify": LazyCommand(
            "review.verify:verify_command", "Judge every commit since init, or those of a range."
        ),
        "doctor": LazyCommand(
            "setup.doctor_command:doctor_command",
            "Say what enforces each gate here, and how to add what is missing.",
        ),
        "gate": LazyCommand(
            "gates.commands:gate_group",
            "Ask whether something is approved, before doing it.",
            has_tools=True,
        ),
        "review": LazyCommand(
            "review.commands:review_command",
            "Judge a change as the push hook would judge its merge.",
        ),
        "resolve": LazyCommand(
            "merge.commands:resolve_command", "Settle records that two branches changed."
        ),
        "repair": LazyCommand(
            "merge.commands:repair_command",
            "Return illegally changed files to their last legal content.",
        ),
        "redact": LazyCommand(
            "policy.redact:redact_command",
            "Remove a secret from the records, with an approver's signature.",
        ),
    },
}
_UNLISTED = {
    "hook": LazyCommand("cli.hook:hook_group", "What the installed hook scripts call."),
    "complete": LazyCommand("cli.completion:complete_command", "What the completion scripts call."),
}
COMMANDS = {name: one for table in (*SECTIONS.values(), _UNLISTED) for name, one in table.items()}


def commands_with_tools() -> list[click.Command]:
    return [entry.load() for entry in COMMANDS.values() if entry.has_tools]
