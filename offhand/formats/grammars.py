"""What the nodes of each ast-grep grammar mean to offhand."""

from dataclasses import dataclass

_SCRIPT_FUNCTIONS = "function_declaration generator_function_declaration method_definition"
_SCRIPT_DECLARATIONS = "class_declaration variable_declarator field_definition"
_TYPED_DECLARATIONS = """class_declaration abstract_class_declaration variable_declarator public_field_definition
    interface_declaration type_alias_declaration enum_declaration internal_module method_signature property_signature
    function_signature abstract_method_signature"""
_C_DECLARATIONS = "struct_specifier enum_specifier union_specifier type_definition preproc_def preproc_function_def"


@dataclass(frozen=True)
class Grammar:
    """Each text is a list of node kinds."""

    functions: str = ""  # Declarations whose insides are not searched for more.
    declarations: str = ""
    optional_semicolons: bool = False
    unreliable: bool = False  # It sees errors in many sound files.
    typed: bool = False  # Its types are erased before it runs.


_TYPESCRIPT = Grammar(_SCRIPT_FUNCTIONS, _TYPED_DECLARATIONS, optional_semicolons=True, typed=True)
GRAMMARS = {
    "bash": Grammar("function_definition", optional_semicolons=True),
    "c": Grammar("function_definition", f"{_C_DECLARATIONS} declaration field_declaration", unreliable=True),
    "cpp": Grammar(
        "function_definition",
        f"{_C_DECLARATIONS} declaration field_declaration class_specifier namespace_definition alias_declaration",
        unreliable=True,
    ),
    "csharp": Grammar(
        "method_declaration constructor_declaration destructor_declaration operator_declaration property_declaration",
        """class_declaration struct_declaration interface_declaration record_declaration enum_declaration
        enum_member_declaration delegate_declaration variable_declarator""",
        unreliable=True,
    ),
    "css": Grammar("", "rule_set media_statement keyframes_statement", optional_semicolons=True, unreliable=True),
    "dart": Grammar(
        "function_declaration method_declaration getter_declaration setter_declaration",
        """class_declaration mixin_declaration enum_declaration extension_declaration type_alias constructor_signature
        initialized_identifier static_final_declaration""",
    ),
    "elixir": Grammar("", "call"),
    "go": Grammar(
        "function_declaration method_declaration",
        "type_spec const_spec var_spec field_declaration method_elem",
        optional_semicolons=True,
    ),
    "haskell": Grammar("function bind", "data_type newtype class instance type_synomym"),
    "hcl": Grammar("", "block attribute"),
    "html": Grammar(unreliable=True),
    "java": Grammar(
        "method_declaration constructor_declaration",
        """class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration
        enum_constant variable_declarator""",
    ),
    "javascript": Grammar(_SCRIPT_FUNCTIONS, _SCRIPT_DECLARATIONS, optional_semicolons=True),
    "kotlin": Grammar(
        "function_declaration secondary_constructor",
        "class_declaration object_declaration property_declaration type_alias enum_entry",
        unreliable=True,
        optional_semicolons=True,
    ),
    "lua": Grammar("function_declaration", optional_semicolons=True),
    "nix": Grammar("", "binding"),
    "php": Grammar(
        "function_definition method_declaration",
        "class_declaration interface_declaration trait_declaration enum_declaration property_element const_element",
    ),
    "python": Grammar("function_definition", "class_definition", optional_semicolons=True),
    "ruby": Grammar("method singleton_method", "class module", optional_semicolons=True),
    "rust": Grammar(
        "function_item macro_definition",
        """struct_item enum_item union_item trait_item impl_item mod_item const_item static_item type_item
        function_signature_item field_declaration enum_variant""",
    ),
    "scala": Grammar(
        "function_definition",
        "class_definition object_definition trait_definition enum_definition function_declaration val_definition",
        optional_semicolons=True,
    ),
    "solidity": Grammar(
        "function_definition modifier_definition constructor_definition",
        """contract_declaration interface_declaration library_declaration struct_declaration enum_declaration
        event_definition state_variable_declaration""",
    ),
    "swift": Grammar(
        "function_declaration init_declaration deinit_declaration subscript_declaration property_declaration",
        "class_declaration protocol_declaration protocol_function_declaration typealias_declaration enum_entry",
        unreliable=True,
        optional_semicolons=True,
    ),
    "tsx": _TYPESCRIPT,
    "typescript": _TYPESCRIPT,
    "zig": Grammar("function_declaration test_declaration", "variable_declaration container_field"),
}
