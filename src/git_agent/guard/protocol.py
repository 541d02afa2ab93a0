"""What each client sends to a hook, and the answers that it understands.

An answer is in the protocol of the client that the hook's command line names. A client that runs
another's hooks, as Cursor runs Claude's, also reads that other's answers.
"""

import json

CLIENTS = ("claude", "codex", "cursor", "gemini", "vscode")
# Bash, Shell, run_shell_command, run_in_terminal. VS Code calls the hook for every other tool too.
_SHELL_TOOLS = ("bash", "shell", "terminal")


def shell_call(event: str) -> tuple[str, list[str]]:
    """Return the line that is about to run, and the path segments that lead to its folder.

    The line is empty for a tool that is no shell. Raise ValueError for an unknown form of event.
    """
    fields = json.loads(event)
    match fields:
        case {"tool_name": str(tool)} if not any(word in tool.lower() for word in _SHELL_TOOLS):
            return "", []
        case {"tool_input": {"command": str(line), **arguments}}:
            folders = [fields.get("cwd"), arguments.get("dir_path")]
        case {"command": str(line)}:
            folders = [fields.get("cwd")]
        case _:
            raise ValueError("the client's event names no command")
    return line, [folder for folder in folders if isinstance(folder, str)]


def denial(client: str, reason: str) -> str:
    """Return the answer that stops a command. Codex ignores one that has another's keys too."""
    if client == "gemini":
        return json.dumps({"decision": "deny", "reason": reason})
    if client == "cursor":
        return json.dumps({"permission": "deny", "user_message": reason, "agent_message": reason})
    return _nested("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason)


def start_context(client: str, text: str) -> str:
    """Return the answer that puts a text before the model as a session starts."""
    if client == "cursor":
        return json.dumps({"additional_context": text})
    return _nested("SessionStart", additionalContext=text)


def _nested(event: str, **fields: str) -> str:
    return json.dumps({"hookSpecificOutput": {"hookEventName": event, **fields}})
