"""What a piece of code in a sentence is: a command, a path, or neither."""

import re

from hygiene.checks.rule import commands
from hygiene.shell import parse

RUNNERS = ("uv run", "poetry run", "pdm run", "pipenv run", "hatch run", "pixi run", "bundle exec", "pnpm exec")
_PROGRAM = re.compile(
    r"git|gh|npm|npx|pnpm|pnpx|yarn|bunx?|deno|node|ts-node|tsx|tsc|pip3?|pipx|pipenv|poetry|uvx?|conda|python3?|pytest"
    r"|tox|nox|ruff|mypy|pyright|black|flake8|isort|cargo|rustfmt|go|gofmt|golangci-lint|make|just|cmake|ctest|mvn"
    r"|gradle|dotnet|docker|docker-compose|kubectl|terraform|sudo|rm|grep|rg|find|fd|sed|awk|cat|curl|wget|jest|vitest"
    r"|eslint|prettier|biome|rspec|rubocop|phpunit|composer|xcodebuild|pre-commit|pkill|killall|brew|apt|apt-get|cd"
    r"|rails|rake|bundle|swift|flutter|dart|wrangler|vercel|prisma|next|vite|turbo|nx|mise|task|mix|php|jj|podman|helm"
)
_KEYWORD = re.compile(
    r"import|from|as|use|export|const|let|var|new|async|await|except|catch|type|return|raise|throw|def|class|fn|pub"
    r"|using|public|private|static|extern|unsafe|if|for|while|with|self|this|assert|interface|enum|function|any|select"
)
_ASSIGNMENTS = r"^(?:[A-Z_]+=\S* )+"  # before a program
_PLACEHOLDER = r"<[^<>]*>|\{\{?\w+\}\}?|\[[^\]]*\]|\"[^\"]*\"|'[^']*'|\$\w+|\.\.\.$|…"
_EXTENSIONS = (
    "json|jsonc|jsonl|lock|lockb|md|mdx|toml|ya?ml|txt|tsx?|jsx?|[mc]js|py|pyi|go|rs|rb|java|kt|swift|cs|c|h|cpp|hpp|php"
    "|sql|css|scss|html|xml|sh|mod|sum|proto|prisma|snap|dart|vue|svelte|cfg|ini|csv|db|pem|pbxproj|xcodeproj|gradle|nix"
)
# How a banned command may be spelt besides, by the start of its pattern.
_SPELLINGS = (
    (r"^(git push\b.*) (?:-f|--force)(?= |$)", r"\1 -f|--force"),
    (r"^(git add\b.*) (?:-A|--all)(?= |$)", r"\1 -A|--all"),
    (r"^(git commit\b.*) (?:-a|--all)(?= |$)", r"\1 -a|--all"),
    (r"^(git commit\b.*) --no-verify", r"\1 --no-verify|-n"),
    (r"^(git rebase\b.*) (?:-i|--interactive)(?= |$)", r"\1 -i|--interactive"),
    (r"^(git clean|rm) -([a-z])([a-z])([a-z])(?= |$)", r"\1 -\2 -\3 -\4"),
    (r"^(git clean|rm) -([a-z])([a-z])(?= |$)", r"\1 -\2 -\3"),
    (r"^(npm|pnpm|bun) install(?= |$)", r"\1 install|i"),
    (r"^npm install\|i(?= |$)", "npm install|i|add"),
    (r"^pip(?= |$)", "pip|pip3"),
)


def is_command(code: str) -> bool:
    first, *others = re.sub(_ASSIGNMENTS, "", code).split() or [""]
    if _PROGRAM.fullmatch(first) or re.fullmatch(r"\./[\w./-]*\w|(?:scripts|bin|tools)/[\w/-]+(?:\.sh)?", first):
        return True
    is_program = re.fullmatch(r"[a-z][a-z0-9_-]*", first) and not _KEYWORD.fullmatch(first)
    return bool(is_program and others and re.fullmatch(r"-{0,2}[a-z][\w:=./-]*", others[0]) and "(" not in code)


def is_known_command(code: str) -> bool:
    """Not just words that could be one, as `border border-red` could."""
    return is_command(code) and bool(_PROGRAM.fullmatch(code.split()[0]) or re.search(r"/| -", code))


def exact_pattern(code: str) -> str:
    """A pattern for this command with all its words, so that a ban is no wider than its sentence. Empty if none is."""
    words = re.sub(_PLACEHOLDER, "*", code).split()
    while words and words[-1] == "*":
        words.pop()
    if not words or not all(re.fullmatch(r"[\w./:=@*+~^,-]+", word) for word in words) or "=" in words[0]:
        return ""
    # Patterns ignore letter case, and these differ from their safe forms by nothing else.
    return "" if words[0] == "git" and {"-D", "-B", "-C", "-M"} & set(words) else " ".join(words)


def ban_patterns(code: str) -> list[str]:
    """The exact pattern, in each spelling that does the same."""
    pattern = exact_pattern(code)
    script = re.fullmatch(r"(pnpm|yarn) (?:run )?(dev|build|start|test|lint|\w+:[\w:-]+)", pattern)
    if script:
        return [f"{script[1]} {script[2]}", f"{script[1]} run {script[2]}"]
    if pattern in ("npm test", "npm start"):
        return [pattern, pattern.replace(" ", " run ")]
    for spelling, spellings in _SPELLINGS:
        pattern = re.sub(spelling, spellings, pattern)
    return [pattern] if pattern else []


def loose_pattern(code: str) -> str:
    """A pattern for the program and its subcommands, so that a run with other options or files counts too."""
    line = re.sub(_ASSIGNMENTS, "", code)
    line = re.sub(r"^python3? -m ", "", line)
    first, *others = line.split() or [""]
    if not re.fullmatch(r"[\w./][\w./-]*", first):
        return ""
    words = [first]
    for word in others:
        is_script = len(words) == 1 and re.fullmatch(r"python3?|node|bash|sh", first)
        if not re.fullmatch(r"[\w./][\w./-]*" if is_script else r"[a-zA-Z][\w:-]*", word):
            break
        words.append(word)
    pattern = " ".join(words)
    is_only_a_launcher = pattern in RUNNERS or re.fullmatch(r"npm|pnpm|yarn|bun|npx|go|cargo|git|python3?", pattern)
    return "" if is_only_a_launcher else pattern


def example_of(pattern: str) -> str:
    words = [word.partition("|")[0].replace("*", "x") for word in pattern.split() if word != "..."]
    return " ".join(words)


def runs(line: str, patterns: list[str]) -> bool:
    return any(commands.matching(command, patterns) for command in parse(line).commands)


def globs_of(code: str, surely_a_path: bool = False) -> list[str]:
    """The globs that a path stands for. Empty if it may be something else, such as `console.log`."""
    path = re.sub(r"<[^<>]*>|\{\w+\}|…|\.\.\.", "*", code.replace("\\", "/"))
    braces = re.search(r"\{([^{}]+)\}", path)
    if braces:
        if path.count("{") > 2:
            return []
        choices = [path.replace(braces[0], choice.strip(), 1) for choice in braces[1].split(",")]
        return [glob for choice in choices for glob in globs_of(choice, surely_a_path)]
    is_well_formed = re.fullmatch(r"[\w.*/][\w.*/@+-]*", path) and re.search(r"\w", path)
    is_outside = re.match(r"\.\.|/(?:Users|home|tmp|etc)/", path)
    if not is_well_formed or is_outside:
        return []
    if re.fullmatch(rf"(?:\.[a-z]+)?\.(?:{_EXTENSIONS})", path) and not path.startswith((".env", ".mcp", ".claude")):
        return [f"*{path}"]
    is_path = "/" in path or path.startswith((".", "*.")) or re.search(rf"\.(?:{_EXTENSIONS})$", path)
    is_well_known = re.fullmatch(r"node_modules|dist|vendor|Makefile|Dockerfile|LICENSE|CHANGELOG", path)
    return [path.removeprefix("./")] if is_path or is_well_known or surely_a_path else []


def all_globs(codes: list[str], surely_paths: bool = False) -> list[str]:
    """Empty unless each piece of code is a path."""
    found = [globs_of(code, surely_paths) for code in codes]
    return [glob for globs in found for glob in globs] if all(found) else []


def sample_path(glob: str) -> str:
    return re.sub(r"\*+|(?<=/)$", "example", glob.replace("**/", "")).lstrip("/")
