import pytest

from hygiene import config
from hygiene.model import InputError, Size


def load(tmp_path, text, name="hygiene.toml"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return config.load(str(tmp_path))


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("HANDOFF.md", "handoff"),
        ("HANDOFF", "handoff"),
        ("docs/deep/Hand-Off.md", "handoff"),
        ("RESUME-HERE.md", "handoff"),
        ("notes/resume_here.txt", "handoff"),
        ("SESSION_HANDOVER-2026.md", "handoff"),
        ("CLAUDE.md", "instructions"),
        ("pkg/AGENTS.md", "instructions"),
        ("MEMORY.md", "memory"),
        ("C:/Users/dev/.claude/projects/C--work/memory/topic.md", "memory"),
    ],
)
def test_usual_notes(path, kind):
    settings = config.Settings().notes
    assert settings.rule(path).kind == kind
    assert any(hint in path.lower() for hint in settings.hints())


@pytest.mark.parametrize(
    "path",
    ["README.md", "bin/handoff", "src/handoff.py", "HANDOFF-archive.md", "archive/HANDOFF.md", "docs/agents.md"],
)
def test_other_files_are_not_notes(path):
    assert config.Settings().notes.rule(path) is None


def test_limits_are_set_by_glob(tmp_path):
    notes = load(tmp_path, 'max_lines = 300\n[[notes]]\npath = "docs/**/*.md"\nmax_bytes = 10\n').notes
    assert notes.rule("docs/a/b.md").limits == Size(lines=300, bytes=10)
    assert notes.rule("HANDOFF.md").limits == Size(lines=300, bytes=80_000)
    assert notes.rule("other/b.md") is None


def test_instructions_are_enforced_only_with_a_limit_of_their_own(tmp_path):
    notes = load(tmp_path, '[[tool.hygiene.notes]]\npath = "AGENTS.md"\nmax_lines = 9\n', "pyproject.toml").notes
    assert notes.rule("AGENTS.md").enforced
    assert not notes.rule("CLAUDE.md").enforced


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_settings_saved_on_windows(tmp_path, encoding):
    assert load(tmp_path, "max_lines = 7\r\n".encode(encoding)).notes.limits.lines == 7


@pytest.mark.parametrize("broken", [b"name =", b"# caf\xe9\n"])
def test_a_broken_pyproject_is_our_error_only_if_it_speaks_of_us(tmp_path, broken):
    assert load(tmp_path, broken, "pyproject.toml").notes.limits == Size()
    with pytest.raises(InputError, match=r"pyproject\.toml"):
        load(tmp_path, b"[tool.hygiene]\n" + broken, "pyproject.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max_line = 3", "Did you mean `max_lines`"),
        ('max_lines = "3"', "must be a whole number"),
        ("max_lines = 0", "at least 1"),
        ("[[notes]]\nmax_lines = 3", "`notes.path` is required"),
        ('[[notes]]\npath = "[z-a]"', "bad glob"),
        ("version = 2", "Upgrade hygiene"),
        ('off = ["baner"]', "Did you mean `banner`"),
        ('off = ["guard"]', "cannot hold `guard` in a project"),
        ("max_lines =", "not valid TOML"),
        (b"# caf\xe9\n", "line 1: not UTF-8"),
    ],
)
def test_bad_settings_name_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)
