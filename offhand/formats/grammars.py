"""The languages that ast-grep reads: their files, and what their nodes and comments mean to offhand."""

from dataclasses import dataclass, replace
from pathlib import PurePath


@dataclass(frozen=True)
class Grammar:
    """A language. Each text but the name is a list, with spaces between its items."""

    name: str  # As ast-grep knows it.
    suffixes: str
    # Kinds of node.
    functions: str = ""  # Declarations whose insides are not searched for more.
    declarations: str = ""
    blocks: str = ""  # Their children are statements. Given only where offhand reads tests statement by statement,
    literals: str = ""  # as are those whose children may be the rows of a table of cases,
    comments: str = "comment"  # and the comments.
    # Pieces of text.
    live_in_comments: str = ""  # A compiler or a test runner acts on a comment that has one.
    foreign: str = ""  # A file that has one also holds a language which the grammar does not see.
    item_docs: str = ""  # A comment that starts with one compiles only above a declaration,
    file_docs: str = ""  # or only at the top of the file.

    optional_semicolons: bool = False
    unreliable: bool = False  # It sees errors in many sound files.
    typed: bool = False  # Its types are erased before it runs.


_C_DECLARATIONS = """struct_specifier enum_specifier union_specifier type_definition preproc_def preproc_function_def
    declaration field_declaration"""
_JAVASCRIPT = Grammar(
    "javascript",
    ".js .jsx .mjs .cjs",
    "function_declaration generator_function_declaration method_definition",
    "class_declaration variable_declarator field_definition",
    blocks="statement_block class_body switch_body",
    literals="array object",
    optional_semicolons=True,
)
_TYPESCRIPT = replace(
    _JAVASCRIPT,
    name="typescript",
    suffixes=".ts .mts .cts",
    declarations="""class_declaration abstract_class_declaration variable_declarator public_field_definition
    interface_declaration type_alias_declaration enum_declaration internal_module method_signature property_signature
    function_signature abstract_method_signature""",
    typed=True,
)
_ALL = [
    Grammar("bash", ".sh .bash", "function_definition", optional_semicolons=True),
    Grammar("c", ".c", "function_definition", _C_DECLARATIONS, unreliable=True),
    Grammar(
        "cpp",
        ".h .cc .cpp .cxx .hh .hpp",
        "function_definition",
        f"{_C_DECLARATIONS} class_specifier namespace_definition alias_declaration",
        unreliable=True,
    ),
    Grammar(
        "csharp",
        ".cs",
        "method_declaration constructor_declaration destructor_declaration operator_declaration property_declaration",
        """class_declaration struct_declaration interface_declaration record_declaration enum_declaration
        enum_member_declaration delegate_declaration variable_declarator""",
        unreliable=True,
    ),
    Grammar(
        "css", ".css", "", "rule_set media_statement keyframes_statement", optional_semicolons=True, unreliable=True
    ),
    Grammar(
        "dart",
        ".dart",
        "function_declaration method_declaration getter_declaration setter_declaration",
        """class_declaration mixin_declaration enum_declaration extension_declaration type_alias constructor_signature
        initialized_identifier static_final_declaration""",
    ),
    Grammar("elixir", ".ex .exs", "", "call", live_in_comments="iex> #{"),
    Grammar(
        "go",
        ".go",
        "function_declaration method_declaration",
        "type_spec const_spec var_spec field_declaration method_elem",
        blocks="block statement_list",
        literals="literal_value",
        live_in_comments="Output: output:",
        foreign='"C"',
        optional_semicolons=True,
    ),
    Grammar("haskell", ".hs", "function bind", "data_type newtype class instance type_synomym"),
    Grammar("hcl", ".hcl .tf", "", "block attribute"),
    Grammar("html", ".html .htm", foreign="{{ {% <% <?", unreliable=True),
    Grammar(
        "java",
        ".java",
        "method_declaration constructor_declaration",
        """class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration
        enum_constant variable_declarator""",
        live_in_comments="\\u",
    ),
    _JAVASCRIPT,
    Grammar(
        "kotlin",
        ".kt .kts",
        "function_declaration secondary_constructor",
        "class_declaration object_declaration property_declaration type_alias enum_entry",
        unreliable=True,
        optional_semicolons=True,
    ),
    Grammar("lua", ".lua", "function_declaration", optional_semicolons=True),
    Grammar("nix", ".nix", "", "binding"),
    Grammar(
        "php",
        ".php",
        "function_definition method_declaration",
        "class_declaration interface_declaration trait_declaration enum_declaration property_element const_element",
        foreign="?>",
    ),
    Grammar(
        "python",
        ".py .pyi",
        "function_definition",
        "class_definition assignment",
        blocks="block",
        literals="list tuple set dictionary",
        live_in_comments=">>> \\",
        optional_semicolons=True,
    ),
    Grammar("ruby", ".rb .rake .gemspec", "method singleton_method", "class module", optional_semicolons=True),
    Grammar(
        "rust",
        ".rs",
        "function_item macro_definition",
        """struct_item enum_item union_item trait_item impl_item mod_item const_item static_item type_item
        function_signature_item field_declaration enum_variant""",
        blocks="block declaration_list",
        literals="array_expression",
        comments="line_comment block_comment",
        live_in_comments="``` ~~~",
        item_docs="/// /**",
        file_docs="//! /*!",
    ),
    Grammar(
        "scala",
        ".scala .sbt",
        "function_definition",
        "class_definition object_definition trait_definition enum_definition function_declaration val_definition",
        live_in_comments="\\u",
        optional_semicolons=True,
    ),
    Grammar(
        "solidity",
        ".sol",
        "function_definition modifier_definition constructor_definition",
        """contract_declaration interface_declaration library_declaration struct_declaration enum_declaration
        event_definition state_variable_declaration""",
        live_in_comments="@",
        item_docs="/// /**",
    ),
    Grammar(
        "swift",
        ".swift",
        "function_declaration init_declaration deinit_declaration subscript_declaration property_declaration",
        "class_declaration protocol_declaration protocol_function_declaration typealias_declaration enum_entry",
        unreliable=True,
        optional_semicolons=True,
    ),
    _TYPESCRIPT,
    replace(_TYPESCRIPT, name="tsx", suffixes=".tsx"),
    Grammar(
        "zig",
        ".zig",
        "function_declaration test_declaration",
        "variable_declaration container_field",
        item_docs="///",
        file_docs="//!",
    ),
]
GRAMMARS = {grammar.name: grammar for grammar in _ALL}
_BY_SUFFIX = {suffix: grammar for grammar in _ALL for suffix in grammar.suffixes.split()}


def grammar_of(file_name: str) -> Grammar | None:
    """Return the grammar that reads a file with this name, if there is one."""
    return _BY_SUFFIX.get(PurePath(file_name).suffix.lower())
