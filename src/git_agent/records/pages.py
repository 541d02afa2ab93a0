"""The Markdown pages of a mission, as first written. After that they are a person's."""

from git_agent.records import markdown
from git_agent.records.mission import Milestone, Mission


def plan_page(mission: Mission) -> str:
    rows = [
        f"- [{one.id}](milestones/{one.id}.md): {markdown.inline(one.title)}"
        + (f" (after {', '.join(one.depends_on)})" if one.depends_on else "")
        for one in mission.milestones
    ]
    return _page(
        f"# {mission.id}: {markdown.inline(mission.title)}",
        markdown.paragraphs(mission.description),
        "## Milestones as first planned",
        "\n".join(rows),
        f"`git agent show {mission.id}` gives today's milestones and their state.",
    )


def milestone_page(milestone: Milestone) -> str:
    title = f"# {milestone.id}: {markdown.inline(milestone.title)}"
    return _page(title, markdown.paragraphs(milestone.description))


def _page(*blocks: str) -> str:
    return "\n\n".join(filter(None, [*blocks, "## Notes"])) + "\n"
