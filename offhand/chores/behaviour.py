"""Judge by the syntax tree whether two Python texts differ in more than docstrings, comments, hints and layout."""

import ast
import builtins
import difflib
from collections.abc import Iterator

from offhand.core.wording import brief, some
from offhand.formats.parsers import DEFINITIONS, parse

_TYPE_MAKERS = ("TypeVar", "ParamSpec", "TypeVarTuple")


class _Bare(ast.NodeTransformer):
    """Strips what cannot change behaviour. `spare` names exist only for the hints' sake."""

    def __init__(self, spare: set[str]) -> None:
        self.spare = spare
        self.hints_declare_fields = False

    def generic_visit(self, node: ast.AST) -> ast.AST:
        outer = self.hints_declare_fields
        if isinstance(node, ast.ClassDef):
            lineage = " ".join(map(ast.unparse, node.decorator_list + node.bases)).lower()
            self.hints_declare_fields = any(w in lineage for w in ("data", "attr", "define", "model", "named", "typed"))
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            self.hints_declare_fields, node.returns = False, None
        elif isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.Constant):
            node.kind = None
        super().generic_visit(node)
        self.hints_declare_fields = outer
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Pass(self, node: ast.Pass) -> None:
        return None

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        if self.hints_declare_fields:
            return self.generic_visit(node)
        return self.visit_Assign(ast.Assign([node.target], node.value, lineno=0)) if node.value else None

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        maker = isinstance(node.value, ast.Call) and ast.unparse(node.value.func).endswith(_TYPE_MAKERS)
        return None if maker and ast.unparse(node.targets[0]) in self.spare else self.generic_visit(node)

    def visit_If(self, node: ast.If) -> ast.AST | None:
        return (
            None if ast.unparse(node.test).endswith("TYPE_CHECKING") and not node.orelse else self.generic_visit(node)
        )

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> ast.AST | None:
        node.names = sorted((it for it in node.names if _bound(it) not in self.spare), key=lambda alias: alias.name)
        return node if node.names else None

    visit_ImportFrom = visit_Import


def _bound(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _definitions(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.alias):
            yield _bound(node)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(name := getattr(node, "name", None), str):
            yield name


def _undocumented(tree: ast.AST) -> list[str]:
    return [it.name for it in ast.walk(tree) if isinstance(it, DEFINITIONS) and not ast.get_docstring(it)]


def findings(source: str, result: str, documenting: bool) -> list[str]:
    old, new = parse("python", source), parse("python", result)
    before, after = set(_definitions(old)), set(_definitions(new))
    found = []
    public = [name for name in _undocumented(old) if not name.startswith("_")]
    same = len(_undocumented(new)) >= len(_undocumented(old)) and ast.get_docstring(old) == ast.get_docstring(new)
    if documenting and public and same:
        found.append(f"no docstring was added, though these have none: {some(public)}")
    # A hint is evaluated when its function is defined, so an unknown name there breaks the import.
    if "*" not in after and (unknown := sorted(_names(new) - _names(old) - after - set(dir(builtins)))):
        found.append(f"{some(unknown)} is used but never imported or defined")
    typed = [ast.unparse(it) for it in ast.walk(new) if isinstance(it, ast.ImportFrom) and it.module == "typing"]
    hinted = _names(new) | {"annotations"} | {name for name in after if any(name in line for line in typed)}
    spare = (after - before - _names(old)) & hinted
    old_lines, new_lines = (ast.unparse(_Bare(spare).visit(tree)).split("\n") for tree in (old, new))
    if old_lines != new_lines:
        changed = [brief(line, 80) for line in difflib.unified_diff(old_lines, new_lines, n=0) if line[0] in "+-"][2:]
        found.append(f"only docstrings, comments, hints or layout may change, but the code did: {some(changed)}")
    return found
