"""Text -> tree, by the grammar of its dialect. A grammar is loaded only when a line needs it."""

from functools import cache, lru_cache

from hygiene.shell.syntax import Node, Reader


def read(text: str, dialect: str, depth: int) -> tuple[Node, str]:
    """The tree, and the first fault in the text if it has one."""
    tree, problem = _read(text, dialect, depth)
    if problem and dialect == "powershell" and "<<" in text:
        # Written for the wrong shell. Its meaning is still clear, once Windows paths are kept from Bash's escapes.
        head, _, rest = text.partition("<<")
        tree = _read(head.replace("\\", "/") + "<<" + rest, "bash", depth)[0]
    return tree, problem


@lru_cache(maxsize=32)  # several checks ask about the same line in turn
def _read(text: str, dialect: str, depth: int) -> tuple[Node, str]:
    reader = _grammar(dialect)(text, depth)
    return reader.script(), reader.problem


@cache
def _grammar(dialect: str) -> type[Reader]:
    if dialect == "bash":
        from hygiene.shell.bash import BashReader

        return BashReader
    if dialect == "cmd":
        from hygiene.shell.cmd import CmdReader

        return CmdReader
    from hygiene.shell.powershell import PowerShellReader

    return PowerShellReader
