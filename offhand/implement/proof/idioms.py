"""How test frameworks say things. Each pattern is for the text of one statement, less the blocks within it."""

import re

# What holds statements.
FUNCTION = re.compile(r"(?:pub |async |export )*(?:def|func|fn|function|macro_rules!) +(?:\([^)]*\) *)?(\w+)")
GROUP = re.compile(r"(pub )?(class|mod|impl)[ <]+\w|x?(describe|suite|context)(\.\w+)*\(|\w+\.Run\(")
TITLED_TEST = re.compile(r"(?s)(?:await )?(?:x?it|x?test|t\.test)\b(?:\.\w+(?:\(.*?\)(?=\())?)*\(\s*([\"'`])(.*?)\1")
TEST_NAME = re.compile(r"test|Test|Example|Fuzz")
TEST_ATTRIBUTE = re.compile(r"#\[(\w+::)?(test|rstest|test_case|quickcheck)\b")
RUST_TEST_CODE = re.compile(r"#\[(cfg\((all\()?test\b|(\w+::)?test\b)")

# What expects nothing: imports, docstrings, logging, and counts of the assertions.
INERT = re.compile(
    r"(import|from|(pub )?use|package|extern crate|pass|(pub )?mod \w+;)\b|(const|let|var) [^=]*= require\("
    r"|[rub]*[\"']|\w+\.(plan|assertions|end|Helper|Parallel|Logf?)\("
)

ASSERTION = re.compile(
    r"""(?<![a-z])[aA]ssert | \bexpect\w*\ ?[(<.!] | \.should\b | \b(raises|warns|fail|deprecated_call)\ ?\(
    | \bt\.(is|not|true|false|\w*[eE]qual|same|match|throws|rejects|ok|snapshot)\w*\(  # tape and ava
    | \b(t|tb|b|f)\.(Error|Fatal|Fail) | \brequire\.[A-Z] | ^(?!func)[\w.]+\((t|tb)[,)]  # Go, and what is handed `t`
    | \bpanic! | ^(?!e?print|dbg|write|vec|format|macro_rules)\w+!  # Rust's macros
    | ^(self\.)?_?(check|verify)\w*\(""",
    re.VERBOSE,
)
GO_FAILURE = re.compile(r"\w+\.(Error|Fatal|Fail)\w*\(")
GO_OUTPUT = re.compile(r"(?ims)^\s*// *(unordered )?output:.*")

# This one is for a statement's words, with a space between each two and no commas.
TAUTOLOGY = re.compile(
    r"^assert\w*( !)?( \()? (True|true|1)( \)|$| \")|\b(or|\| \|) (True|true)\b|^assert (True|true) (or|\| \|)"
    r"|assertTrue \( True \)|^expect \( true \) \. toBeTruthy|^assert \. ok \( true \)"
    # A value compared with itself.
    r"|^assert(?: ! \()? (?P<left>.+) = = (?P=left)(?: \))?$|^expect \( (?P<value>.+) \) \. to\w+ \( (?P=value) \)$"
    r"|[aA]ssert(?: \. \w*|_?)[eE]q\w*(?: !)? \( (?P<first>.+) (?P=first) \)$"
)
NEVER = re.compile(
    r"(if|while)\W*(False|false|0)\W*($|and\b)|if(.*;)?\W*false *&&|.*(&& *false|and False)\W*$"
    r"|with (\w+\.)?suppress\("
)
SWALLOWING = re.compile(r"catch\b|except\s*:|except\b[^:]*\b(AssertionError|Exception|BaseException)\b")
PASSING_ON = re.compile(r"\b(raise|throw|fail|assert(?!ionError)|expect|done\(\w)")  # In such a handler.
RETURN = re.compile(r"(return|continue)\b|if\W+(True|true)\W+return\b")

_MARK = r"(@|pytestmark\ ?=\ ?\[?)(\w+\.)*"
_RUNNER = r"(pytest|self|this|t|tb|b|ctx|context|it|test|describe|suite|\w+\.T\(\))(\.concurrent|\.describe)?"
SKIP_CALL = re.compile(rf"\b{_RUNNER}\.(skip|skipTest|xfail|todo|Skip|Skipf|SkipNow)\b|raise\ (\w+\.)?SkipTest")
SKIP = re.compile(
    rf"""{SKIP_CALL.pattern} | {_MARK}(skip|xfail|expectedFailure|Disabled|Ignore)\b | \#\[ignore | __test__\ ?=\ ?False
    | x(it|describe|test)\( | (it|test)\.(fails|failing)\b | (it|test|describe)\(.*\b(skip|todo):\ ?true
    | skip(\ ["'][^"']*["'])?$ | .*\b(skipif|skipIf)\((True|true)\b""",
    re.VERBOSE,
)
SKIP_OF_MODULE = re.compile(r"pytestmark.*skip|.*importorskip")
CONDITION = re.compile(
    rf"""({_MARK}|{_RUNNER}\.)(skipif|skipIf|skipUnless|runIf)\b | (if|elif|else|while)\b
    | \#\[(should_panic|cfg_attr|cfg\((?!test\))) | with\ .*(raises|Raises)\((AssertionError|Exception)\b
    | .*catch_unwind""",
    re.VERBOSE,
)

# Tables of cases: one that a statement loops over itself, or one with a name that the file loops over.
TABLE_USER = re.compile(r"for\b|.*?(parametrize|\.each|\.for|params ?=)\W|\[.*\]\s*\.(forEach|map)\(", re.DOTALL)
ASSIGNED = re.compile(r"(?:(?:const|let|var|static|mut|export) )*(\w+)[^=(]*=")
LOOPED_OVER = re.compile(
    r"\bfor\b.*? (?:range|of|in) +&?([\w.(]+)|(?:\.each\(|\.for\(|parametrize\(\s*(?:\(.*?\)|\S.*?['\"]),)\s*(\w+)"
    r"|\b(\w+)\.(?:forEach|map)\("
)
