import json
import tomllib

import pytest

from git_agent.setup import instructions, jsonc
from git_agent.setup.clients import CLIENTS
from support.process import run_program

SERVER = {"command": "git", "args": ["agent", "mcp"]}
MCP_JSON = CLIENTS["claude"].server
BOM = b"\xef\xbb\xbf"


@pytest.mark.parametrize(
    "page", ["", "# A", "# A\n", "A\rB\r", "# A\n\n", "# 甲\r\n\r\nB\r\n", "A\r\nB"]
)
def test_the_section_is_added_once_and_removed_without_a_trace(page):
    added = instructions.with_section(page)
    assert added.startswith(page) and "git agent resume" in added
    assert instructions.with_section(added) == added
    assert instructions.without_section(added) == page


def test_an_old_section_is_replaced_where_it_stands():
    page = "A\n\n<!-- git-agent:begin -->\nOld.\n<!-- git-agent:end -->\n\nB\n"
    renewed = instructions.with_section(page)
    assert "Old." not in renewed and renewed.endswith("-->\n\nB\n")
    assert instructions.without_section(renewed) == "A\n\nB\n"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        '{\n  "mcpServers": {}\n}\n',
        '{\r\n\t"mcpServers": {\r\n\t\t"db": {"args": ["}", 1.10, "\\u00e9"]}\r\n\t}\r\n}',
        '{"other": {"mcpServers": {"git-agent": 1}}}',
    ],
)
def test_the_server_is_added_once_and_removed_without_a_trace(text):
    added = MCP_JSON.add(text)
    assert json.loads(added)["mcpServers"]["git-agent"] == SERVER
    assert MCP_JSON.add(added) == added
    assert MCP_JSON.remove(added) == text


def test_a_server_that_was_added_after_ours_is_kept():
    servers = {"mcpServers": {"git-agent": SERVER, "db": {}}}
    removed = MCP_JSON.remove(json.dumps(servers, indent=2))
    assert removed == json.dumps({"mcpServers": {"db": {}}}, indent=2)


def test_files_that_it_made_go_again(plain):
    assert {one["effect"] for one in plain.json("integrate")["files"]} == {"created"}
    assert plain.read_json(".mcp.json") == {"mcpServers": {"git-agent": SERVER}}
    plain.agent("integrate", "--remove")
    assert plain.status() == ""


@pytest.mark.parametrize("content", [b"", BOM])
def test_files_that_it_found_empty_are_left_empty(plain, content):
    files = [plain.write(name, content) for name in ("AGENTS.md", ".mcp.json")]
    plain.agent("integrate")
    plain.commit()
    plain.agent("integrate", "--remove")
    assert [file.read_bytes() for file in files] == [content, content]


def test_a_link_a_byte_order_mark_line_ends_and_permissions_are_kept(plain):
    page = plain.write("CLAUDE.md", BOM + b"# Rules\r\n")
    config = plain.write(".mcp.json", BOM + b'{\r\n  "mcpServers": {}\r\n}\r\n')
    config.chmod(0o600)
    (plain.path / "AGENTS.md").symlink_to("CLAUDE.md")
    plain.commit()
    plain.agent("integrate")

    assert plain.status() == " M .mcp.json\n M CLAUDE.md\n?? .claude/\n"
    assert b"@AGENTS.md" not in page.read_bytes()
    assert config.stat().st_mode & 0o777 == 0o600
    for content in (page.read_bytes(), config.read_bytes()):
        assert content.startswith(BOM) and content.count(b"\n") == content.count(b"\r\n")
    plain.agent("integrate", "--remove")
    assert plain.status() == ""


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (".mcp.json", '{\n"a" 1}', ".mcp.json:2: broken JSON"),
        (".mcp.json", '{"mcpServers": []}', "must be a JSON object"),
        (".claude/settings.json", "{\n// Mine.\n}", "settings.json:2: broken JSON: it cannot hold"),
        (".claude/settings.json", '{"hooks": {"PreToolUse": {}}}', "must be a JSON array"),
        (".claude/settings.json", '{"disableAllHooks": true}', "would make the client ignore"),
        (".gemini/settings.json", '{"mcp": {"allowed": ["db"]}}', "would make the client ignore"),
        (".codex/config.toml", "a = 1\n[", "broken TOML"),
        (".codex", "", ".codex is not a folder"),
        ("AGENTS.md", "A\n<!-- git-agent:begin -->\nMine.\n", "AGENTS.md:2: it needs one"),
        ("AGENTS.md", "甲".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_file_that_is_not_understood_stops_every_write(plain, name, content, cause):
    plain.commit_file(name, content)
    assert cause in plain.agent("integrate", code=1).err
    assert plain.status() == ""


def test_a_link_out_of_the_work_tree_is_not_written_through(plain, tmp_path):
    (plain.path / "AGENTS.md").symlink_to(tmp_path / "outside")
    assert "leads out of the work tree" in plain.agent("integrate", code=1).err
    assert not (tmp_path / "outside").exists()


@pytest.mark.parametrize(
    "text",
    [
        '// Top.\n{\n  "url": "http://a/*" // Why.\n  // More.\n}\n',
        '{\r\n\t"servers": {\r\n\t\t"db": {}, /* } */\r\n\t},\r\n}\r\n',
        '{"servers": { // None yet.\n}}',
        '{"servers": {"db": {} // Mine.\n}}',
        '{ "servers": { "db": {} } }',
        "// Nothing yet.\n",
    ],
)
def test_comments_and_trailing_commas_are_kept(text):
    entry = CLIENTS["vscode"].server
    added = entry.add(text)
    assert jsonc.parse(added)["servers"]["git-agent"] == {"type": "stdio", **SERVER}
    assert entry.add(added) == added
    assert entry.remove(added) == text


@pytest.mark.parametrize(
    "text",
    [
        "",
        'model = "m" # Why.',
        '[mcp_servers.db]\r\ncommand = "db"\r\n\r\n# Next.\r\n[tui]\r\n',
        'mcp_servers.db.command = "db"\n',
        'mcp_servers = {db = {command = "db"}}\n',
    ],
)
def test_the_server_is_added_to_toml_once_and_removed_without_a_trace(text):
    entry = CLIENTS["codex"].server
    added = entry.add(text)
    server = tomllib.loads(added)["mcp_servers"]["git-agent"]
    assert (server.pop("tools")["ask"], server) == ({"approval_mode": "approve"}, SERVER)
    assert entry.add(added) == added
    assert entry.remove(added) == text


def test_a_comment_below_our_toml_table_is_kept():
    entry, later = CLIENTS["codex"].server, "\n# Mine.\n[tui]\n"
    assert entry.remove(entry.add("a = 1\n") + later) == "a = 1\n" + later


def test_the_users_own_hooks_are_kept():
    entry, mine = CLIENTS["claude"].hooks, {"type": "command", "command": "lint"}
    text = json.dumps({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [mine]}]}}, indent=4)
    added = entry.add(text)
    assert added == json.dumps(json.loads(added), indent=4)
    assert entry.remove(added) == text

    settings = json.loads(added)
    first, ours = settings["hooks"]["PreToolUse"]
    settings["hooks"]["PreToolUse"] = [{**first, "hooks": [*ours["hooks"], mine]}]
    assert json.loads(entry.remove(json.dumps(settings))) == json.loads(text)


def test_the_clients_in_use_are_set_up_once_and_taken_out_one_by_one(plain):
    plain.write(".vscode/settings.json", "{}")
    plain.write(".gemini/settings.json", '{\n  // Mine.\n  "ui": {}\n}\n')
    plain.commit_file(".cursorrules", "Be brief.\n")

    assert "next: start Gemini CLI" in plain.agent("integrate").err
    again = plain.json("integrate")
    assert again["clients"] == ["cursor", "gemini", "vscode"]
    assert {one["effect"] for one in again["files"]} == {"unchanged"}
    assert plain.read_json(".cursor/mcp.json")["mcpServers"]["git-agent"]["type"] == "stdio"
    assert plain.read_json(".cursor/hooks.json") == {
        "version": 1,
        "hooks": {
            "sessionStart": [{"command": "git agent hook session-start --client cursor || true"}],
            "beforeShellExecution": [
                {"command": "git agent hook pre-shell --client cursor || true"}
            ],
        },
    }
    [hook] = plain.read_json(".github/hooks/git-agent.json")["hooks"]["PreToolUse"]
    assert hook == {
        "type": "command",
        "command": "git agent hook pre-shell --client vscode || true",
    }

    plain.agent("integrate", "--remove", "--client", "cursor")
    assert (plain.path / "AGENTS.md").exists() and not (plain.path / ".cursor").exists()
    plain.agent("integrate", "--remove")
    assert plain.status() == ""


def test_a_named_file_gets_the_entry_that_its_client_reads_or_none(plain):
    for name in (".vscode/mcp.json", "other.json"):
        plain.write(name, '{"servers": {"lint": {}}}')
    plain.agent("integrate", "--config", ".vscode/mcp.json")
    assert list(plain.read_json(".vscode/mcp.json")["servers"]) == ["lint", "git-agent"]
    assert "would be ignored" in plain.agent("integrate", "--config", "other.json", code=1).err


def test_a_release_without_the_hook_blocks_nothing(plain):
    [group] = json.loads(CLIENTS["claude"].hooks.add(""))["hooks"]["PreToolUse"]
    line = group["hooks"][0]["command"].replace("pre-shell", "not-yet-written")
    assert run_program(["sh", "-c", line], plain.path).expect(0).out == ""


def test_a_file_that_codex_reads_instead_of_agents_md_gets_the_section_too(plain):
    override = plain.write("AGENTS.override.md", "Mine.\n")
    plain.agent("integrate", "--client", "codex")
    assert "git agent resume" in override.read_text()
