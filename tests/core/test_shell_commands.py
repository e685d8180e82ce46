"""What a shell command is for."""

import pytest

from offhand.core.shell_commands import Purpose, purpose_of

LINES = {
    Purpose.NONE: ["", "cd src", "# a remark"],
    Purpose.SEARCH: [
        "rg -n 'a; rm b' src | head -20",
        "cd src && ls -la",
        "git grep x",
        "grep -r pytest . 2>/dev/null",
    ],
    Purpose.READ: ["sed -n '1,80p' a.py", "nl -ba a.py | sed -n 3,9p", "ls; cat a.py", "cat a.py 2>/dev/null"],
    Purpose.HISTORY: ["git diff --stat", "git -C app --no-pager log -3", "git status && echo ---"],
    Purpose.OTHER: [
        "rm a",
        "ls && git commit -m 'run pytest'",
        "npm install",
        "python - <<EOF\npytest\nEOF",
        "catalog",
    ],
    Purpose.EDIT: ["sed -i s/a/b/ a.py", "cat > a.py <<EOF\nx\nEOF", "cat <<'EOF' > a.py\nx\nEOF", "echo x >> a"],
    Purpose.CHECK: [
        "CI=1 .venv/bin/python -m pytest -q 2>&1 | tail",
        "cd web && pnpm --filter app test:unit",
        "go test ./...",
        "timeout 60 npx tsc --noEmit",
        "bash test.sh",
        "(cargo clippy)",
    ],
    Purpose.OFFHAND: ["offhand delegate 'Translate' --files a", "uvx offhand research why"],
}


@pytest.mark.parametrize(("line", "purpose"), [(line, purpose) for purpose in LINES for line in LINES[purpose]])
def test_a_line_has_the_purpose_of_its_weightiest_command(line, purpose):
    assert purpose_of(line) is purpose
