from git_agent.missions import graph


def drawn(**needs):
    rows = graph.rows({id: list(own) for id, own in needs.items()}, {id: id for id in needs})
    return [row.drawing for row in rows]


def test_a_diamond_forks_and_joins():
    assert drawn(a="", b="a", c="a", d="bc") == ["a", "├─╮", "│ b", "│ │", "c │", "├─╯", "d"]


def test_only_dependent_milestones_are_connected():
    assert drawn(a="", b="", c="b") == ["a", "b", "│", "c"]


def test_a_lane_that_is_crossed_stays_unbroken():
    assert drawn(a="", b="", c="", d="ac", e="b")[3:5] == ["├─│─╯", "d │"]


def test_a_milestone_comes_after_one_that_the_plan_lists_later():
    assert drawn(a="b", b="") == ["b", "│", "a"]


def test_a_cycle_or_an_unknown_dependency_loses_no_milestone():
    rows = graph.rows({"a": ["b"], "b": ["a"], "c": ["z"]}, dict.fromkeys("abc", "o"))
    assert [row.id for row in rows if row.id] == ["c", "a", "b"]


def test_a_graph_too_wide_to_read_is_a_list():
    needs = {f"m{n}": [] for n in range(40)}
    needs["end"] = list(needs)
    assert {row.drawing for row in graph.rows(needs, dict.fromkeys(needs, "o"))} == {"o"}
