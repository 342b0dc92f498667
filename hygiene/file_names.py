"""What a path's name says about whether it is worth a snapshot. The hook's fast path loads this, so it is plain data.

The guard asks a different question, whether a path may be deleted unasked, so `checks.destructive.zones` shares only
the lists that suit both.
"""


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# A tool makes all that is in these.
CACHES = frozenset(
    _words("""node_modules __pycache__ .venv .tox .nox .eggs .cache .hypothesis .next .nuxt .turbo .svelte-kit .angular
    .vite .gradle .dart_tool .terraform .nyc_output .pnpm-store htmlcov .ipynb_checkpoints deriveddata cmakefiles
    .ds_store .coverage .eslintcache cmakecache.txt""")
)
# Output as a rule, though a person may leave a note or a key in one.
OUTPUT_FOLDERS = frozenset(
    _words("""build dist out target obj _build _site coverage tmp temp .tmp logs log cache test-results
    playwright-report storybook-static .output""")
)
OUTPUT_ENDINGS = _words(".map .log .tmp .temp .bak .orig .rej .pid ~")

_CACHES = CACHES.union(_words("bower_components site-packages venv .yarn pods .git"))
_CACHE_ENDINGS = _words("_cache -cache .egg-info .dist-info")
_OUTPUT = OUTPUT_FOLDERS | {"vendor"}
_OUTPUT_ENDINGS = OUTPUT_ENDINGS + _words(
    ".o .obj .a .so .dll .exe .class .pyc .out .tsbuildinfo .swp .lock -wal -shm -journal"
)
_SECRET_WORDS = _words(".env secret credential password .local local_settings id_rsa id_ed25519 id_ecdsa")
_SECRET_ENDINGS = _words(".pem .key .p12 .pfx .jks .keystore .tfvars .tfstate .dev.vars .npmrc .netrc .pypirc")
DATABASE_ENDINGS = _words(".db .sqlite .sqlite3 .duckdb .rdb .mdb .db-wal .sqlite-wal .sqlite3-wal")
_NOTE_AND_DATA_ENDINGS = _words(".md .org .csv .tsv .parquet .dump .sql .xlsx .ods .docx .ipynb")
_WRITTEN_ENDINGS = _words(".txt .rst .json .jsonl .yml .yaml .toml .ini .cfg .conf .properties .patch")
_KEPT_FOLDERS = frozenset(_words("data notes secrets .secrets private uploads backup backups scratch"))


def is_cache(path: str) -> bool:
    return any(part in _CACHES or part.endswith(_CACHE_ENDINGS) for part in _parts(path))


def is_output_folder(path: str) -> bool:
    return not _OUTPUT.isdisjoint(_parts(path))


def is_generated(path: str) -> bool:
    """Whether a tool could most likely make this file again."""
    name = _parts(path)[-1]
    if is_cache(path) or name.endswith(_OUTPUT_ENDINGS):
        return True
    return is_output_folder(path) and not _is_plainly_valuable(name)


def is_secret(path: str) -> bool:
    name = _parts(path)[-1]
    return name.endswith(_SECRET_ENDINGS) or any(word in name for word in _SECRET_WORDS)


def is_worth_keeping(path: str) -> bool:
    """Whether an ignored file looks like a secret, data or a note."""
    *folders, name = _parts(path)
    if is_generated(path) and not name.endswith(DATABASE_ENDINGS):  # a write-ahead log holds a database's newest rows
        return False
    return _is_plainly_valuable(name) or name.endswith(_WRITTEN_ENDINGS) or not _KEPT_FOLDERS.isdisjoint(folders)


def _is_plainly_valuable(name: str) -> bool:
    return (
        is_secret(name) or name.endswith(DATABASE_ENDINGS + _NOTE_AND_DATA_ENDINGS) or name.startswith(("note", "todo"))
    )


def _parts(path: str) -> list[str]:
    return path.lower().rstrip("/").split("/")
