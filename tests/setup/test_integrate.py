import json

import pytest

from git_agent.setup import agents_page, client_config

SERVER = {"command": "git", "args": ["agent", "mcp"]}
BOM = b"\xef\xbb\xbf"


@pytest.mark.parametrize(
    "page", ["", "# A", "# A\n", "A\rB\r", "# A\n\n", "# 甲\r\n\r\nB\r\n", "A\r\nB"]
)
def test_the_section_is_added_once_and_removed_without_a_trace(page):
    added = agents_page.with_section(page)
    assert added.startswith(page) and "git agent resume" in added
    assert agents_page.with_section(added) == added
    assert agents_page.without_section(added) == page


def test_an_old_section_is_replaced_where_it_stands():
    page = "A\n\n<!-- git-agent:begin -->\nOld.\n<!-- git-agent:end -->\n\nB\n"
    renewed = agents_page.with_section(page)
    assert "Old." not in renewed and renewed.endswith("-->\n\nB\n")
    assert agents_page.without_section(renewed) == "A\n\nB\n"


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
    added = client_config.with_server(text)
    assert json.loads(added)["mcpServers"]["git-agent"] == SERVER
    assert client_config.with_server(added) == added
    assert client_config.without_server(added) == text


def test_a_server_that_was_added_after_ours_is_kept():
    servers = {"mcpServers": {"git-agent": SERVER, "db": {}}}
    removed = client_config.without_server(json.dumps(servers, indent=2))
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

    assert plain.status() == " M .mcp.json\n M CLAUDE.md\n"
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
        ("AGENTS.md", "A\n<!-- git-agent:begin -->\nMine.\n", "AGENTS.md:2: it needs one"),
        ("AGENTS.md", "甲".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_file_that_is_not_understood_stops_both_writes(plain, name, content, cause):
    plain.commit_file(name, content)
    assert cause in plain.agent("integrate", code=1).err
    assert plain.status() == ""


def test_a_link_out_of_the_work_tree_is_not_written_through(plain, tmp_path):
    (plain.path / "AGENTS.md").symlink_to(tmp_path / "outside")
    assert "leads out of the work tree" in plain.agent("integrate", code=1).err
    assert not (tmp_path / "outside").exists()
