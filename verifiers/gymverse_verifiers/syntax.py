"""Parse Python that someone else wrote."""

import ast
import threading
import warnings

# Neither the warning filters nor, in Python 3.11, `ast.parse` can be shared by threads.
_PARSING = threading.Lock()


def parse(text: str, file: str = "<code>") -> ast.Module:
    """Raises `SyntaxError` for whatever is not Python 3.11."""
    try:
        with _PARSING, warnings.catch_warnings(action="ignore"):
            return ast.parse(text, file, feature_version=(3, 11))
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "it is nested too deeply") from None


def imported_by(node: ast.AST) -> list[str]:
    """The modules that a node imports, if it is an import. A relative one begins with its dots."""
    if isinstance(node, ast.ImportFrom):
        return ["." * node.level + (node.module or "")]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
