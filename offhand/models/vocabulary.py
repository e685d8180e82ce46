"""The router's signals, as patterns for lower-case text. Keep every gap bounded, as in .{0,40}."""


def _any(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


def _words(*patterns: str) -> str:
    return rf"\b{_any(*patterns)}\b"


SOURCE_SUFFIXES = (
    *(".py", ".js", ".jsx", ".cjs", ".mjs", ".ts", ".tsx", ".cts", ".mts", ".vue", ".css", ".scss"),
    *(".go", ".rs", ".java", ".kt", ".swift", ".scala", ".c", ".cc", ".cpp", ".h", ".hpp", ".cs"),
    *(".rb", ".php", ".lua", ".sh", ".sql", ".tf", ".proto"),
)

# The shape of a task.
START_OF_MATERIAL = _any(r"(?<=.{12})(?::\s|：)", r"\n\n", r"(?=```)")
END_OF_SENTENCE = _any(r"\n\n", r"\.\s", r"。(?=.)")
HAN = r"[\u4e00-\u9fff]"
KANA = r"[ぁ-ヺ]"

# Work on words, whatever they are about.
WORDING = r"\b" + _any(
    r"summar[iy]|tl;?dr|proofread|paraphras|rephras|reword|grammar|typos",
    r"classify|categori[sz]|sentiment",
    r"commit message|changelog|release note|pr description",
    r"translat.{0,60}(english|spanish|french|german|nese|ian)\b",
)
# An order to rework some material.
CHORE = _any(
    r"(^|[.?!,] |\n|please |you |is to )(translate|rewrite|extract|(re)?format|shorten|edit|label|identify|tradu)",
    r"^(turn|correct|tag|rate|group|pull|detect|dedup)",
    r"\b(json|csv|yaml|markdown|bullet)",
    r"提取|抽取|摘要|要約|翻[译譯訳]",
)
# A mention of a text to work on.
MATERIAL = r"\b(this|these|the|following|given|each|a) (sentence|paragraph|passage|text|article|review|tweet|context)"
CHINESE_WRITING = _any(
    r"[写寫撰]|[创創]作|起草|文案|广告|一[篇封首]",
    r"\b(write|draft|compose).{0,80}\b(chinese|mandarin)\b",
)

_PROGRAMMERS_TERM = _any(
    r"python|(java|type)script|java|c\+\+|c#|golang|kotlin|php|perl|haskell|elixir|scala|lua|css|(my|postgre)?sql",
    r"bash|powershell|linux|git|awk|sed|jq|cron|nginx|systemd|\.gitignore|excel formula",
    r"docker(file)?|makefile|terraform|kubernetes|github action",
    r"vue|pandas|numpy|django|node\.?js|pytest",
    r"regex|regular expression|unit test|docstring|type hint|refactor|debug|stack ?trace|traceback|middleware",
    r"recursion|array|tuple|substring|dataframe|linked list|binary (tree|search)|std(in|out)",
    r"(in|to|into|this|using|a) (rust|ruby|swift|react|shell)|in (go|c|r)",  # These are everyday words too.
    r"(this|following|my|the) (code|snippet)",
)
_MAKE = "(write|create|generate|build|make|design|develop|construct|fix|add|give me)"
_SOFTWARE = _any(
    r"function|method|class|program|script|code|algorithm|query|command|loop|snippet",
    r"api|endpoint|handler|component|schema|migration|config|html|web ?(page|site)|cli|workflow",
    r"test|mock|stub|fixture|interface|struct|module|parser|helper|decorator",
)
# A programming language or tool, a programmer's term, or a request to make a piece of software.
CODE = _any(
    rf"(?<![a-z]){_PROGRAMMERS_TERM}s?(?![a-z])",
    rf"\b{_MAKE} ([\w+/-]{{1,20}} ){{0,4}}{_SOFTWARE}s?\b",
    r"(^|and )implement\b",
    r"代[码碼]|程式|正则|数组|字符串|[写寫现現].{0,20}(函[数數]|程序(?!员)|算法|[a-z] ?脚本)",
    r"プログラム|関数を|実装",
    r"(une|una|eine) f[ou]n[ck]t?i[oó]n",
)
# Source code itself.
SYNTAX = _any(
    r"```(?!text|json|csv|markdown|md)[a-z]",
    r"\b(def|fn|func|function) \w{1,60}[(<]|\b(const|var) \w{1,40} =|#include|\nimport \w",
    r"\) ?(\{\s|=>|;\n)|\w\+\+[;)]| [+=!]= ",
    r"\bprint\(|\w\.\w{1,40}\(\w|\n {2,12}(return |[\w.]{1,40}\()",
    r"\bselect .{1,60} from \w{1,40}(;| where| join)|create table",
    r"\| (grep|sort|xargs)\b",
    r"\n-{0,9}input-{0,9}\n",  # As in a programming contest.
)
# What shell one-liners and small snippets act on.
SYSTEM = _any(
    r"director(y|ies)|\bprocesses",
    r"\b(folder|file|filename|permission|symlink|disk|variable|string|dict|command|database)s?\b",
    r"^(print|display)",
    r"""(^|[\s"'])[~.]?/\w|\*\.\w""",  # A path or a glob.
    r"`\w|[a-z]_[a-z]|\w\(\)|\w\.\w{1,40}\(|[a-z]error\b",  # A name from a program.
)

# The vocabulary and notation of maths, logic and planning.
REASONING = _any(
    _words(
        r"solve|prove|show that|calculate|compute|estimate|deduce|derive|(max|min)imi[sz]e",
        r"reasoning|reason about|(by|multi|each).step|(work|figure) out|think (it )?through",
        r"plan (a|the|how)|decide (which|whether)|pros and cons|trade-?offs?|justify|constraints|dependencies",
        r"root cause|analy[sz]e why|hypothes[ie]s",
        r"probability|expected value|equation|integers?|integral|derivative|fraction|ratio|divisible|triangle|theorem",
        r"puzzle|riddle|logic(al|ally)?|argument valid|the truth|follows? that|if all|premises?",
    ),
    r"^(find|evaluate|simplify|express|what is).{0,80}\d",
    r"\\(frac|sqrt)|\$[a-z\\]|[\da-z)] ?[\^=] ?[-\d(]|\d ?[*×÷+] ?\(?\d",
    r"[\s(]c[).]\s?\w",  # The third of some lettered answers to choose from.
    r"方程|概率|求[证解]|推理|真话",
)
NUMBER = _any(
    r"\d+",
    _words("two|three|four|five|six|seven|eight|nine|ten|twice|double|half|dozen"),
    r"[两二三四五六七八九十百半]",
)
# A question whose answer is a number.
QUANTITY = _any(
    r"\bhow (many|much|long|far|old|fast)|\bwhat (percent|number)",
    r"\b(find|what is|what was|determine) the|\bwhich is (cheap|fast|bett|larg|great)er",
    r"__|=$",
    r"多[少远长大]|[几幾].{0,4}([?？]|$)|[，,]求|（\s{0,4}）",
    r"求め|いく[つら]",
)
SCENE_THEN_QUESTION = r"[.。].{9,200}[?？]"
OPEN_ENDING = r"[?？]|\b(is|be):?$"
