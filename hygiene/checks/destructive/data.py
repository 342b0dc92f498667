"""What database clients are told to do, and whether the database is a throw-away."""

import re
from collections.abc import Iterator

from hygiene import paths
from hygiene.checks.destructive import zones
from hygiene.checks.destructive.case import Case, Hit
from hygiene.checks.destructive.targets import FRESH, targets
from hygiene.shell import Command
from hygiene.shell.options import options
from hygiene.text import excerpt

_EMBEDDED = ("sqlite3", "sqlite", "duckdb", "litecli")
MONGO = ("mongosh", "mongo")
_REDIS = ("redis-cli", "valkey-cli", "keydb-cli")
_SQL = (
    *("psql", "pgcli", "mysql", "mariadb", "mycli", "mysqlsh", "sqlcmd", "invoke-sqlcmd", "mssql-cli", "sqlplus"),
    *("cqlsh", "snowsql", "usql", "clickhouse-client", "clickhouse", "cockroach", "trino", *_EMBEDDED),
)
# These take SQL only after one of the words given.
CARRIERS = {"bq": "query", "wrangler": "execute", "turso": "shell", "prisma": "execute", "heroku": "pg:psql"}
CARRIERS |= {"supabase": "query", "manage.py": "dbshell", "snow": "sql", "fly": "connect"}
CARRIERS |= {"aws": "start-query-execution|execute-statement", "rails": "dbconsole|db"}
CLIENTS = frozenset((*_SQL, *MONGO, *_REDIS, *CARRIERS))

_NOT_CODE = r"(?s)--[^\n]*|/\*.*?(?:\*/|\Z)|'(?:[^']|'')*+'?|\"[^\"]*+\""
_NOT_MYSQL_CODE = r"""(?s)(?:--|#)[^\n]*|/\*.*?(?:\*/|\Z)|'(?:[^'\\]|\\.|'')*+'?|"[^"]*+\""""
_HOLDS_DATA = r"(?:table|database|schema|keyspace|tablespace|owned by|materialized view|partition)"
_TEMPORARY = ("#", "temp.", "pg_temp.")  # how a temporary table's name starts
_NAMES = r"(?: if (?:not )?exists)? ([^ (]+(?: ?, ?[^ (]+)*)"
_MONGO_WIPES = (
    r"\.(?:dropDatabase|drop|dropCollection)\s*\(|\.(?:deleteMany|remove)\s*\(\s*(?:\{\s*\}\s*)?[,)]"
    r"|\{\s*(?:dropDatabase|drop)\s*:"
)


def judge(case: Case, command: Command) -> Iterator[Hit]:
    name = command.name
    texts = [re.sub(r"^(?:--[\w-]+=|-[AtqXNsB]*[ceQq](?=\w+ ))", "", arg) for arg in command.args]
    files = (re.sub(r"^(?:\.read|\\i|source) +", "", arg) for arg in texts)
    texts += [text for file in files if (text := command.file_text(file))] + [command.stdin or _echoed(command)]
    if name in _REDIS:
        yield from _redis(command)
    elif name in MONGO:
        code = re.sub(r"""(?<=[{ ])['"](drop\w*)['"](?= ?:)""", r"\1", "\n".join(texts))
        code = re.sub(r"""(?s)"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|//[^\n]*""", "''", code)
        if found := re.search(_MONGO_WIPES, code):
            yield Hit("data.mongo", f"all that {found[0].strip('.({:,) ').partition('(')[0]} reaches")
    elif _takes_sql(command) and not _is_scratch_file(case, command):
        texts += _generated(command, texts)
        for statement in _wipes(";\n".join(_code(text, name) for text in texts), name):
            if not (statement.startswith("drop database") and _made_on_the_line(case, command, statement.split()[-1])):
                yield Hit("data.sql", f"the data behind `{excerpt(command.show(statement), 80)}`")


def _takes_sql(command: Command) -> bool:
    return command.name not in CARRIERS or not set(CARRIERS[command.name].split("|")).isdisjoint(command.args)


def _generated(command: Command, texts: list[str]) -> list[str]:
    """The statements that a query builds as strings, if they are then run."""
    queries = [text for text in texts if "\\gexec" in text]
    if (feeder := command.feeder) and feeder.name in _SQL:
        queries += [*feeder.args, feeder.stdin or ""]
    return [f"{start} …" for query in queries for start in re.findall(r"(?i)'(drop \w+|truncate|delete from) ", query)]


def _code(text: str, client: str) -> str:
    """Without comments, strings, or the bodies of functions that are only defined. A string that is executed stays."""
    text = re.sub(r"(?is)\bcreate\b[^;$]{0,40}\b(?:function|procedure)\b[^;$]{0,2000}(\$\w*\$).*?(?:\1|\Z)", " ", text)
    if not re.search(r"(?i)\bdo\s", text):  # only a DO block runs what is between dollar quotes
        text = re.sub(r"(?s)(\$\w{0,30}\$).*?(?:\1|\Z)", "''", text)
    text = re.sub(r"(?i)\bexecute (?:format\()?'([^']{1,500})'", r"; \1 name;", text)
    return re.sub(_NOT_MYSQL_CODE if client.startswith(("my", "maria")) else _NOT_CODE, _blank, text)


def _blank(found: re.Match[str]) -> str:
    """Double quotes hold a name, or in MySQL a string."""
    return {"'": "''", '"': re.sub(r"[\s;]", "_", found[0])}.get(found[0][0], " ")


def _echoed(command: Command) -> str:
    """What is fed in by a command whose exact output is not known."""
    feeder = command.feeder
    return (
        ";".join([*feeder.args, feeder.stdin or ""]) if feeder and feeder.name in ("printf", "sed", "envsubst") else ""
    )


def _wipes(code: str, client: str) -> list[str]:
    found: list[str] = []
    made: set[str] = set()
    begun = None
    for piece in re.split(r"(?im);|^[ \t]*go[ \t]*$|^[ \t]*[\\.].*$|\$\w*\$(?:\s*begin\b)?", code):
        statement = re.sub(r"^explain (?:analyze|\([^)]*analyze[^)]*\)) ", "", " ".join(piece.lower().split()))
        if re.match(r"begin\b|start transaction", statement):
            begun = len(found)
        elif statement in ("rollback", "rollback transaction") and begun is not None:
            lasting = client in ("mysql", "mariadb", "mycli", "sqlplus")  # there, only DELETE can be rolled back
            found[begun:] = [one for one in found[begun:] if lasting and not one.startswith("delete")]
        elif statement.startswith(("commit", "end")):
            begun = None
        elif new := re.match(
            r"create (?:temp(?:orary)? table(?: if not exists)?|table|database|schema) (?!if )([^ (]+)", statement
        ):
            made.add(new[1])
        elif any(name not in made and not name.startswith(_TEMPORARY) for name in _wiped(statement)):
            found.append(statement)
    return found


def _wiped(statement: str) -> list[str]:
    statement = re.sub(r"^if .{0,200}? (?=drop )", "", statement)
    if found := re.match(rf"(?:drop {_HOLDS_DATA}|truncate(?: table)?(?: only)?){_NAMES}", statement):
        return re.split(r" ?, ?", found[1])
    if found := re.match(rf"drop (?:type|domain|extension|user){_NAMES} cascade", statement):
        return [found[1]]  # the columns or tables that use it go too
    keeps_data = "constraint|index|key|default|not|foreign|primary|check|identity|expression"
    if (found := re.match(rf"alter table{_NAMES}", statement)) and re.search(
        rf" drop (?!(?:{keeps_data})\b)", statement
    ):
        return [found[1]]
    found = re.match(r"(?:with .{0,2000}?[()] ?)?delete (?:from )?(?:only )?([^ ]+)(.*)", statement)
    if found and not re.search(r"\b(?:where (?!(?:1 ?= ?1|true|1)(?: returning .*)?$)|where\(|limit |join )", found[2]):
        return [found[1]]
    return []


def _redis(command: Command) -> Iterator[Hit]:
    valued = "-h -p -a -n -u -s -r -i -t -d --user --pass --pattern --cert --key --cacert --sni"
    words = options(command.args, valued).operands
    words = words[2:] if words[:1] == ["call"] else words  # on each node of a cluster
    lines = [words] if words else [line.split() for line in (command.stdin or "").splitlines()]
    for verb, *rest in filter(None, lines):
        script = " ".join(rest).lower() if verb.lower() == "eval" else ""
        scripted = re.search(r"call\(.flush(?:all|db)", script) or (
            re.search(r"call\(.(?:del|unlink)", script) and re.search(r"call\(.keys., ?.\*.\)", script)
        )
        if scripted or verb.lower() in ("flushall", "flushdb"):
            yield Hit("data.redis", "every key")
        elif verb.lower() in ("del", "unlink"):
            sources = [hole.source for word in rest for _, hole in command.line.holes_in(word) if hole.source]
            for source in sources:
                pattern = options(source.args, "--pattern").value("--pattern") or source.words[-1]
                if source.name in _REDIS and pattern in ("*", "--scan"):
                    yield Hit("data.redis", "every key")


def _is_scratch_file(case: Case, command: Command) -> bool:
    if command.name not in _EMBEDDED:
        return False
    args = command.args
    valued = ("-cmd", "-init", "-separator", "-c", "-s", "-e", "-nullvalue")
    files = [arg for before, arg in zip(["", *args], args, strict=False) if arg[:1] != "-" and before not in valued]
    if re.search(r"(?i)\battach\b|\.open\b", " ".join([*args, command.stdin or ""])):
        return False
    return not files or _is_scratch(case, command, files[0])


def _is_scratch(case: Case, command: Command, name: str) -> bool:
    from hygiene.checks.destructive.protected import Places

    if not name or ":memory:" in name or "mode=memory" in name:
        return True
    found = [one.path for one in targets(case, command, re.sub(r"^(?:file|sqlite3?):(?://)?|\?.*", "", name))]
    places = Places(case, command)
    return bool(found) and all(
        FRESH in path
        or places.is_scratch(path)
        or case.is_own(path)
        or zones.is_disposable((paths.relative(path, case.cwd) or "").rpartition("/")[0])
        for path in found
    )


def is_throw_away(case: Case, command: Command) -> bool:
    """Whether the line itself shows that a reset reaches only a temporary database. A name like `test` does not."""
    if command.name == "dropdb":
        return _made_on_the_line(case, command, command.words[-1])
    address = command.env.get("DATABASE_URL") or command.env.get("DB_DATABASE") or ""
    return address.startswith(("sqlite", "file:", ":memory:", "/")) and _is_scratch(case, command, address)


def _made_on_the_line(case: Case, command: Command, name: str) -> bool:
    makers = (one for one in case.line.commands[: command.index] if one.name == "createdb" and name in one.args)
    return any(map(command.needs_success_of, makers))
