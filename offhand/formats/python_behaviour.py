"""Find where two Python modules differ in more than docstrings, comments, hints and layout, and hints that fail.

Python runs its hints, so finding no fault in them proves nothing.
"""

import ast
import builtins
import re
from collections.abc import Iterator
from importlib import import_module

from offhand.core.finding import Finding
from offhand.core.wording import brief, some
from offhand.formats.format import first_difference

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_TYPE_MAKERS = ("TypeVar", "ParamSpec", "TypeVarTuple")
_HOLDS_FIELDS = ("data", "attr", "define", "model", "named", "typed", "settings", "struct")
_TYPE_MODULES = ("typing", "collections.abc")
_GIVEN = {*dir(builtins), "__file__", "__path__", "WindowsError"}


def behaviour_changes(old: ast.Module, new: ast.Module) -> list[Finding]:
    """Return the faults of a change that was to leave the code alone. Both trees are used up."""
    old_names = Names(old)
    new_names = Names(new)
    new_hints = dict(_hints(new))
    dropped = [f"{place}: {brief(hint, 50)}" for place, hint in _hints(old) if place not in new_hints]
    findings = [Finding(f"existing hints were dropped: {some(dropped, 3)}")] if dropped else []
    for fault in sorted(_import_faults(new, new_names) - _import_faults(old, old_names)):
        findings.append(Finding(f"the module would no longer import: {fault}"))
    spare = _only_for_hints(old_names, new_names, new_hints)
    before = ast.unparse(_Bare(spare).visit(old)).split("\n")
    after = ast.unparse(_Bare(spare).visit(new)).split("\n")
    return first_difference(before, after) + findings


class Names:
    """The names that a tree uses and binds, in any scope."""

    def __init__(self, tree: ast.AST) -> None:
        self.used: set[str] = set()
        self.bound: set[str] = set()
        self.imports: list[ast.ImportFrom] = []
        for node in ast.walk(tree):
            if isinstance(node, ast.Name):
                self.used.add(node.id)
                if isinstance(node.ctx, ast.Store):
                    self.bound.add(node.id)
            elif isinstance(node, ast.alias):
                self.bound.add(_bound(node))
            elif isinstance(node, ast.ImportFrom):
                self.imports.append(node)
            elif isinstance(node, ast.arg):
                self.bound.add(node.arg)
            elif "name" in node._fields:
                self.bound.add(vars(node)["name"])
        self.unknown = set() if "*" in self.bound else self.used - self.bound - _GIVEN


class _Bare(ast.NodeTransformer):
    """Strips docstrings and hints. `spare` names exist only for the hints' sake."""

    def __init__(self, spare: set[str]) -> None:
        self.spare = spare
        self.hints_declare_fields = False

    def generic_visit(self, node: ast.AST) -> ast.AST:
        outer = self.hints_declare_fields
        if isinstance(node, ast.ClassDef):
            lineage = " ".join(map(ast.unparse, node.decorator_list + node.bases)).lower()
            self.hints_declare_fields = any(word in lineage for word in _HOLDS_FIELDS)
        elif isinstance(node, _FUNCTIONS):
            self.hints_declare_fields = False
            node.returns = None
        elif isinstance(node, ast.arg) and not _runs_code(node.annotation):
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
        if self.hints_declare_fields or _runs_code(node.annotation):
            return self.generic_visit(node)
        if node.value is None:
            return None
        return self.visit_Assign(ast.Assign([node.target], node.value, lineno=0))

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        makes_a_type = isinstance(node.value, ast.Call) and ast.unparse(node.value.func).endswith(_TYPE_MAKERS)
        if makes_a_type and ast.unparse(node.targets[0]) in self.spare:
            return None
        return self.generic_visit(node)

    def visit_If(self, node: ast.If) -> ast.AST | None:
        self.generic_visit(node)
        return None if _is_for_checkers(node) and not node.body + node.orelse else node

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> ast.AST | None:
        if getattr(node, "module", "") in _TYPE_MODULES:
            return None  # Hints come and go with these. A name that is used but no longer imported is found apart.
        needed = [alias for alias in node.names if _bound(alias) not in self.spare]
        node.names = sorted(needed, key=lambda alias: alias.name)
        return node if needed else None

    visit_ImportFrom = visit_Import


def _runs_code(hint: ast.expr | None) -> bool:
    """Whether a hint has a call in it, as `Annotated[User, Depends(auth)]` does."""
    return hint is not None and any(isinstance(node, ast.Call) for node in ast.walk(hint))


def _is_for_checkers(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")


def _bound(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _only_for_hints(old: Names, new: Names, hints: dict[str, str]) -> set[str]:
    """Return the new names that only the hints need."""
    quoted = set(re.findall(r"\w+", " ".join(hints.values())))
    return (new.bound - old.bound - old.used) & (new.used | quoted | {"annotations"})


def _hints(node: ast.AST, scope: str = "") -> Iterator[tuple[str, str]]:
    """Yield each hint after the dotted name that it stands at."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr):
            continue
        name = getattr(child, "name", None) or getattr(child, "arg", None)
        if isinstance(child, ast.AnnAssign):
            name = ast.unparse(child.target)
        place = f"{scope}.{name}".lstrip(".") if name else scope
        hint = getattr(child, "annotation", None) or getattr(child, "returns", None)
        if hint:
            yield place, ast.unparse(hint).replace("'", "")
        yield from _hints(child, place)


def _import_faults(tree: ast.Module, names: Names) -> set[str]:
    """Return the reasons why importing the module would raise, as far as names tell."""
    faults: set[str] = set()
    lazy_hints = False
    for node in names.imports:
        if node.module and node.module in _TYPE_MODULES and not node.level:
            absent = [alias.name for alias in node.names if not hasattr(import_module(node.module), alias.name)]
            faults.update(f"{node.module} has no `{name}`" for name in absent)
        elif node.module == "__future__":
            lazy_hints = lazy_hints or any(alias.name == "annotations" for alias in node.names)
    faults.update(f"`{name}` is never imported or defined" for name in names.unknown)
    if not lazy_hints and "*" not in names.bound:
        faults.update(_early_hints(tree.body, set(dir(builtins)) | names.unknown))
    return faults


def _early_hints(statements: list[ast.stmt], known: set[str]) -> Iterator[str]:
    """Yield a fault for each hint that cannot be evaluated yet where its function is defined."""
    for node in statements:
        if isinstance(node, ast.ClassDef):
            yield from _early_hints(node.body, known | _type_parameters(node))
        for hint in _evaluated_hints(node):
            for name in Names(hint).used - known - _type_parameters(node):
                yield f"the hint `{name}` is not defined at that point, so put it in quotes"
            if any(map(_joins_a_quoted_hint, ast.walk(hint))):
                yield f"`{ast.unparse(hint)}` must be quoted as a whole"
        if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            known.add(node.name)
        elif isinstance(node, ast.If) and _is_for_checkers(node):
            known.update(*(Names(branch).bound for branch in node.orelse))
        else:
            known.update(Names(node).bound)


def _type_parameters(node: ast.stmt) -> set[str]:
    return {parameter.name for parameter in getattr(node, "type_params", [])}


def _evaluated_hints(node: ast.stmt) -> list[ast.expr]:
    if isinstance(node, ast.AnnAssign):
        return [node.annotation]
    if not isinstance(node, _FUNCTIONS):
        return []
    hints = [argument.annotation for argument in ast.walk(node.args) if isinstance(argument, ast.arg)]
    return [hint for hint in [*hints, node.returns] if hint]


def _joins_a_quoted_hint(node: ast.AST) -> bool:
    sides = (node.left, node.right) if isinstance(node, ast.BinOp) else ()
    return any(isinstance(side, ast.Constant) and isinstance(side.value, str) for side in sides)
