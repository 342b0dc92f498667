"""What database clients are told to do, and whether the database is a throw-away."""

import re
from collections.abc import Iterator

from hygiene import paths
from hygiene.checks.destructive import zones
from hygiene.checks.destructive.case import Case, Hit
from hygiene.checks.destructive.sql import wiping_statements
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
    *("cypher-shell", "influx", "beeline", "spark-sql", "presto", "ysqlsh", "vsql"),
)
# These take SQL only after one of the words given.
CARRIERS = {"bq": "query", "wrangler": "execute", "turso": "shell", "prisma": "execute", "heroku": "pg:psql"}
CARRIERS |= {"supabase": "query", "manage.py": "dbshell", "snow": "sql", "fly": "connect"}
CARRIERS |= {"aws": "start-query-execution|execute-statement", "rails": "dbconsole|db"}
CLIENTS = frozenset((*_SQL, *MONGO, *_REDIS, *CARRIERS))

_MONGO_WIPES = (
    r"\.(?:dropDatabase|drop|dropCollection)\s*\(|\.(?:deleteMany|remove)\s*\(\s*(?:\{\s*\}\s*)?[,)]"
    r"|\{\s*(?:dropDatabase|drop)\s*:"
)


def judge(case: Case, command: Command) -> Iterator[Hit]:
    """Judge what a database client is told to do."""
    texts = _inputs(command)
    if command.name in _REDIS:
        yield from _redis(command)
    elif command.name in MONGO:
        yield from _mongo("\n".join(texts))
    elif _takes_sql(command) and not _is_read_only(command) and not _is_scratch_file(case, command):
        yield from _sql(case, command, texts + _generated(command, texts))


def _inputs(command: Command) -> list[str]:
    """Every text that may be code: the arguments, the files that they name, and what is fed in."""
    arguments = [re.sub(r"^(?:--[\w-]+=|-[AtqXNsB]*[ceQq](?=\w+ ))", "", arg) for arg in command.args]
    files = [re.sub(r"^(?:\.read|\\i|source) +", "", argument) for argument in arguments]
    return [*arguments, *filter(None, map(command.file_text, files)), command.stdin or _echoed(command)]


def _mongo(script: str) -> Iterator[Hit]:
    code = re.sub(r"""(?<=[{ ])['"](drop\w*)['"](?= ?:)""", r"\1", script)  # a quoted key is still code
    code = re.sub(r"""(?s)"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|//[^\n]*""", "''", code)
    found = re.search(_MONGO_WIPES, code)
    if found:
        method = found[0].strip(".({:,) ").partition("(")[0]
        yield Hit("data.mongo", f"all that {method} reaches")


def _sql(case: Case, command: Command, texts: list[str]) -> Iterator[Hit]:
    for statement in wiping_statements(texts, client=command.name):
        if not (statement.startswith("drop database") and _made_on_the_line(case, command, statement.split()[-1])):
            yield Hit("data.sql", f"the data behind `{excerpt(command.show(statement), 80)}`")


def _takes_sql(command: Command) -> bool:
    return command.name not in CARRIERS or not set(CARRIERS[command.name].split("|")).isdisjoint(command.args)


def _is_read_only(command: Command) -> bool:
    """Whether the database is opened so that it refuses every change, and the script opens no other."""
    if command.name == "psql":
        return "default_transaction_read_only=on" in command.env.get("PGOPTIONS", "")
    if command.name not in _EMBEDDED or _opens_another(command):
        return False
    return any(arg in ("-readonly", "--readonly") or re.match(r"file:.*[?&]mode=ro\b", arg) for arg in command.args)


def _opens_another(command: Command) -> bool:
    return bool(re.search(r"(?i)\battach\b|\.open\b", " ".join([*command.args, command.stdin or ""])))


def _generated(command: Command, texts: list[str]) -> list[str]:
    """The statements that a query builds as strings, if they are then run."""
    queries = [text for text in texts if "\\gexec" in text]
    feeder = command.feeder
    if feeder and feeder.name in _SQL:
        queries += [*feeder.args, feeder.stdin or ""]
    return [f"{start} …" for query in queries for start in re.findall(r"(?i)'(drop \w+|truncate|delete from) ", query)]


def _echoed(command: Command) -> str:
    """What is fed in by a command whose exact output is not known."""
    feeder = command.feeder
    if feeder and feeder.name in ("printf", "sed", "envsubst"):
        return ";".join([*feeder.args, feeder.stdin or ""])
    return ""


def _redis(command: Command) -> Iterator[Hit]:
    valued = "-h -p -a -n -u -s -r -i -t -d --user --pass --pattern --cert --key --cacert --sni"
    words = options(command.args, valued).operands
    if words[:1] == ["call"]:  # on each node of a cluster
        words = words[2:]
    lines = [words] if words else [line.split() for line in (command.stdin or "").splitlines()]
    for first, *rest in filter(None, lines):
        verb = first.lower()
        if verb in ("flushall", "flushdb") or (verb == "eval" and _script_flushes(" ".join(rest).lower())):
            yield Hit("data.redis", "every key")
        elif verb in ("del", "unlink"):
            yield from _deletes_listed_keys(command, rest)


def _script_flushes(script: str) -> bool:
    if re.search(r"call\(.flush(?:all|db)", script):
        return True
    return bool(re.search(r"call\(.(?:del|unlink)", script) and re.search(r"call\(.keys., ?.\*.\)", script))


def _deletes_listed_keys(command: Command, keys: list[str]) -> Iterator[Hit]:
    """Judge deleting the keys that another call of the client prints."""
    sources = [hole.source for word in keys for _, hole in command.line.holes_in(word) if hole.source]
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
    if _opens_another(command):
        return False
    return not files or _is_scratch(case, command, files[0])


def _is_scratch(case: Case, command: Command, name: str) -> bool:
    from hygiene.checks.destructive.protected import ProtectedPlaces

    if not name or ":memory:" in name or "mode=memory" in name:
        return True
    found = [target.path for target in targets(case, command, re.sub(r"^(?:file|sqlite3?):(?://)?|\?.*", "", name))]
    places = ProtectedPlaces(case, command)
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
    makers = (step for step in case.line.commands[: command.index] if step.name == "createdb" and name in step.args)
    return any(map(command.needs_success_of, makers))
