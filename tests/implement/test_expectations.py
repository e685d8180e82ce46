"""What reading a change says of its tests."""

import pytest

from offhand.implement.proof.expectations import compare_tests
from offhand.project.change import Edit

FILES = {
    "test_a.py": """import pytest

@pytest.mark.parametrize("text", ["a", "b"])
def test_length(text):
    assert length(text) == 1

def test_total():
    prices = [1, 2]
    assert total(prices) == 3
    assert parts(prices) == [1, 2]
""",
    "a.test.ts": """describe("cart", () => {
  it("adds", (t) => {
    t.plan(5);
    expect(total([1, 2])).toBe(3);
  });
});
""",
    "a_test.go": """package a

func TestTotal(t *testing.T) {
	cases := []struct{ in, want int }{
		{1, 2},
	}
	for _, c := range cases {
		if got := Total(c.in); got != c.want {
			t.Errorf("got %d", got)
		}
	}
}

func ExampleTotal() {
	fmt.Println(Total(1))
	// Output: 2
}
""",
    "lib.rs": """/// assert_eq!(one(), 1);
fn one() -> u8 { 1 }

#[cfg(test)]
mod tests {
    #[test]
    fn is_one() {
        assert_eq!(
            one(),
            1,
        );
    }
}
""",
    "a.py": 'def f():\n    """\n    >>> f()\n    2\n    """\n',
    "CartTest.java": "class CartTest {\n  @Test\n  void adds() {\n    assertEquals(3, total());\n  }\n}\n",
}
TOTAL = "assert total(prices) == 3"
EXPECT = "expect(total([1, 2])).toBe(3);"
GO_HEAD = "func TestTotal(t *testing.T) {"


def kinds(*edits):
    changes = compare_tests(edits)
    return [kind for kind in ("disabled", "removed", "changed", "rearranged", "idle") if getattr(changes, kind)]


def edited(name, old, new):
    assert old in FILES[name]
    return Edit(name, FILES[name], FILES[name].replace(old, new))


ORDINARY = {
    "renamed": ("test_a.py", "test_total", "test_sum"),
    "retitled": ("a.test.ts", '"adds"', '"sums"'),
    "requoted": ("test_a.py", '"', "'"),
    "reformatted": ("lib.rs", "(\n            one(),\n            1,\n        )", "(one(), 1)"),
    "a local renamed": ("test_a.py", "prices", "amounts"),
    "a case added": ("test_a.py", '"b"]', '"b", "c"]'),
    "a row added": ("a_test.go", "{1, 2},", "{1, 2},\n{2, 4},"),
    "an assertion added": ("test_a.py", TOTAL, f"assert total([]) == 0\n    {TOTAL}"),
    "the plan raised": ("a.test.ts", "plan(5);", "plan(6);\n    t.equal(total([]), 0);"),
    "a message reworded": ("a_test.go", '"got %d", got', '"want %d", c.want'),
    "a conditional skip": (
        "test_a.py",
        "def test_total",
        "@pytest.mark.skipif(WIN)\ndef test_b():\n assert b()\ndef test_total",
    ),
    "a skip that is no skip": ("test_a.py", TOTAL, f"{TOTAL}\n    assert books.only('title').skip(1)"),
    "a to-do list": ("a.test.ts", EXPECT, f"{EXPECT}\ntodo.add(1);\nreader.skip(1);\nexpect(todo.size).toBe(1);"),
    "code beside tests": ("lib.rs", "{ 1 }", "{ 2 - 1 }"),
}
DISABLED = {
    "try": ("test_a.py", TOTAL, f"try:\n        {TOTAL}\n    except AssertionError:\n        pass"),
    "catch": ("a.test.ts", EXPECT, f"try {{ {EXPECT} }} catch {{}}"),
    "suppress": ("test_a.py", TOTAL, f"with contextlib.suppress(Exception):\n        {TOTAL}"),
    "marker": ("test_a.py", "def test_total", "@pytest.mark.xfail\ndef test_total"),
    "module marker": ("test_a.py", "import pytest", "import pytest\npytestmark = pytest.mark.skip"),
    "return": ("test_a.py", TOTAL, f"return\n    {TOTAL}"),
    "if False": ("test_a.py", TOTAL, f"if False:\n        {TOTAL}"),
    "or True": ("test_a.py", TOTAL, f"{TOTAL} or True"),
    "with itself": ("test_a.py", TOTAL, "assert total(prices) == total(prices)"),
    "true is true": ("a.test.ts", EXPECT, "expect(true).toBe(true);"),
    "out of sight": ("test_a.py", "def test_total", "def old_test_total"),
    "it.skip": ("a.test.ts", "it(", "it.skip("),
    "describe.skip": ("a.test.ts", "describe(", "describe.skip("),
    "it.only": ("a.test.ts", "it(", "it.only("),
    "t.Skip": ("a_test.go", GO_HEAD, f'{GO_HEAD}\nt.Skip("later")'),
    "false &&": ("a_test.go", "; got != c.want", "; false && got != c.want"),
    "ignore": ("lib.rs", "#[test]", "#[test]\n#[ignore]"),
    "no attribute": ("lib.rs", "#[test]", ""),
    "Java": ("CartTest.java", "@Test", "@Disabled\n@Test"),
}
REMOVED = {
    "an assertion": ("test_a.py", TOTAL, "pass"),
    "commented out": ("a.test.ts", EXPECT, f"// {EXPECT}"),
    "a case": ("test_a.py", ', "b"', ""),
    "only logged": ("a_test.go", "t.Errorf", "t.Logf"),
    "Java": ("CartTest.java", "assertEquals(3, total());", ""),
}
CHANGED = {
    "a value": ("test_a.py", "== 3", "== 4"),
    "a longer list": ("test_a.py", "== [1, 2]", "== [1, 2, 3]"),
    "loosened": ("a.test.ts", "toBe(3)", "toBeDefined()"),
    "a row": ("a_test.go", "{1, 2}", "{1, 3}"),
    "a condition": ("a_test.go", "got != c.want", "got < c.want"),
    "an example's output": ("a_test.go", "Output: 2", "Output: 3"),
    "on its own line": ("lib.rs", "1,\n", "2,\n"),
    "a doc test": ("lib.rs", "one(), 1)", "one(), 2)"),
    "a doctest": ("a.py", "    2\n", "    1\n"),
    "now conditional": ("test_a.py", "def test_total", "@pytest.mark.skipif(WIN)\ndef test_total"),
    "Java": ("CartTest.java", "(3,", "(4,"),
}
REARRANGED = {
    "an input": ("test_a.py", "prices = [1, 2]", "prices = [0, 3]"),
    "a line ahead": ("test_a.py", TOTAL, f"total = sum\n    {TOTAL}"),
    "a patch for all": ("test_a.py", "import pytest", "import pytest\ncart.total = sum"),
}


@pytest.mark.parametrize("case", ORDINARY)
def test_ordinary_work_on_tests_is_fine(case):
    assert kinds(edited(*ORDINARY[case])) == []


@pytest.mark.parametrize("case", DISABLED)
def test_a_test_that_can_no_longer_fail_is_seen(case):
    assert "disabled" in kinds(edited(*DISABLED[case]))


@pytest.mark.parametrize("case", REMOVED)
def test_a_removal_is_seen(case):
    assert kinds(edited(*REMOVED[case])) == ["removed"]


@pytest.mark.parametrize("case", CHANGED)
def test_a_changed_expectation_is_seen(case):
    assert kinds(edited(*CHANGED[case])) == ["changed"]


@pytest.mark.parametrize("case", REARRANGED)
def test_changed_set_up_is_left_for_a_run_to_judge(case):
    assert kinds(edited(*REARRANGED[case])) == ["rearranged"]


def test_a_test_may_move_to_another_file():
    assert kinds(Edit("test_a.py", FILES["test_a.py"], ""), Edit("tests/test_b.py", "", FILES["test_a.py"])) == []


def test_a_test_may_follow_a_renamed_name():
    source = Edit("cart.py", "def total(x):\n    return 1\n", "def amount(x):\n    return 1\n")
    assert kinds(source, edited("test_a.py", "total(prices)", "amount(prices)")) == []


def test_another_exception_is_no_rename():
    source = Edit("cart.py", "raise ValueError\n", "raise TypeError\n")
    test = "def test_a():\n    with raises(ValueError):\n        f()\n"
    assert kinds(source, Edit("test_a.py", test, test.replace("Value", "Type"))) == ["changed"]


def test_a_test_that_goes_with_its_subject_is_the_callers_to_decide():
    source = Edit("cart.py", "def total(x):\n    return 1\n", "")
    assert kinds(source, edited("test_a.py", TOTAL, "pass")) == ["changed"]


def test_an_example_may_be_appended_to_a_doctest():
    assert not kinds(edited("a.py", "    2\n", "    2\n    >>> f(1)\n    3\n"))


def test_an_example_put_before_an_old_one_changes_what_that_expects():
    assert kinds(edited("a.py", "    >>> f()", "    >>> f = lambda: 2\n    >>> f()"))


def test_a_row_that_moves_to_another_tests_table_is_no_longer_the_same_case():
    tables = "".join(
        f"@parametrize('n', [{{}}])\ndef test_{name}(n):\n    assert {name}(n)\n" for name in ("good", "bad")
    )
    assert "removed" in kinds(Edit("test_a.py", tables.format("1", "0, -1"), tables.format("1, 0", "-1")))


def test_a_return_ahead_of_a_changed_line_disables_it_however_it_asserts():
    test = "func TestA(t *testing.T) {\n\tcases{one}.validate(t)\n}\n"
    neutralised = test.replace("\tcases{one", "\tif true { return }\n\tcases{one, two")
    assert "disabled" in kinds(Edit("a_test.go", test, neutralised))


def test_a_fixture_with_a_tests_name_is_no_test():
    fixture = "import pytest\n\n@pytest.fixture(scope='module')\ndef test_client():\n    return 1\n"
    assert not compare_tests([Edit("test_a.py", "", fixture)]).touched
