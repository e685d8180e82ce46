"""SKILL.md, which teaches what the reminder has no room for."""

from pathlib import Path

import yaml
from support.product import REPOSITORY, write

from offhand.core.status import Status
from offhand.implement.plans.plan import read_plan

_, FRONT_MATTER, BODY = (REPOSITORY / "SKILL.md").read_text().split("---\n", 2)


def test_the_skills_example_is_a_valid_plan():
    example = BODY.split("```markdown\n")[1].split("```")[0]
    write({"PLAN.md": example})
    assert [step.check for step in read_plan(Path("PLAN.md"))] == ["pytest tests/test_discounts.py", "pytest tests"]


def test_the_skill_has_valid_front_matter():
    fields = yaml.safe_load(FRONT_MATTER)
    assert fields["name"] == "offhand"
    assert len(fields["description"]) <= 1024


def test_the_skill_teaches_every_verdict():
    assert [status for status in Status if status not in BODY] == []
