"""Describes C and C++."""

from ralphkit.languages.language import Language

LANGUAGE = Language(
    source_endings=(".c", ".cc", ".cpp", ".cxx", ".h", ".hpp"),
    compile_errors=(r"\.(c|cc|cpp|h):\d+(:\d+)?: (fatal )?error",),
)
