import pytest

from hygiene.coffee import projects
from hygiene.coffee.steps import Step, Steps
from tests.coffee.sessions import NO_MATCH, Session, imported
from tests.helpers import Repo, hygiene_json


@pytest.mark.parametrize(
    ("folders", "merged"),
    [
        (["/gone/conductor/workspaces/shop/oslo", "/gone/conductor/workspaces/shop/rome"], {"shop"}),
        (["/gone/.codex/worktrees/1f/shop", "/gone/code/shop"], {"/gone/code/shop"}),
        (["/gone/shop/.claude/worktrees/a", "/gone/shop-worktrees/b", "/gone/shop"], {"/gone/shop"}),
        (["~/worktrees/shop/fix/cart", "~/worktrees/shop/b", "~/code/shop"], {"~/code/shop"}),
        (["~/.worktrees/shop/a", "~/.worktrees/blog/a", "/tmp/worktrees/wiki"], {"shop", "blog", "wiki"}),
        (["/gone/code/shop", "/gone/code/blog"], {"/gone/code/shop", "/gone/code/blog"}),
    ],
)
def test_working_copies_by_their_layout(folders, merged):
    names = projects.merged(folders, Steps())
    assert {names.get(folder, folder) for folder in folders} == merged


@pytest.mark.parametrize(("files", "count"), [(3, 0), (12, 1)])
def test_working_copies_by_their_files(files, count):
    steps = Steps()
    for project in ("/gone/a", "/gone/b"):
        for number in range(files):
            steps.append(Step("", 1, "s", project, "edit", "Edit", "ok", f"src/{number}.py", "", 0, 0, 0, ""))
    assert len(projects.merged(["/gone/a", "/gone/b"], steps)) == count


def test_workspaces_that_are_gone_are_one_row_and_one_pattern(repo):
    sessions = [Session(repo, name, cwd=f"/gone/workspaces/shop/{name}") for name in ("oslo", "rome")]
    for session in sessions:
        session.edit(error=NO_MATCH)
    imported(*sessions)
    report = hygiene_json("coffee")
    assert [row["group"] for row in report["rates"]["project"]] == ["shop"]
    assert [(group["project"], group["count"]) for group in report["recurring"]] == [("shop", 2)]


def test_stored_transcripts_name_files_from_the_repository(repo):
    sessions = Session(repo, "a", cwd="/gone/oslo"), Session(repo, "b", cwd="/gone/rome/src")
    sessions[0].edit("src/app.py", NO_MATCH)
    sessions[1].edit("app.py", NO_MATCH)
    repo.commit("Store", {"src/app.py": "", **{f"{s.session}/full.jsonl": s.text() for s in sessions}})
    hygiene_json("coffee", "import", "--ref", "HEAD")
    assert [(file["file"], file["beans"]) for file in hygiene_json("coffee", "--here")["files"]] == [("src/app.py", 2)]


def test_one_projects_bad_settings_leave_the_others_to_be_imported(repo, tmp_path):
    broken = Repo(tmp_path / "broken")
    broken.write("hygiene.toml", "max_line = 3\n")
    sessions = Session(broken, "a"), Session(repo, "b")
    for session in sessions:
        session.edit(error=NO_MATCH)
    report = hygiene_json("coffee", "import", *(session.save() for session in sessions))
    assert report["added"]["beans"] == 1 and "max_line" in report["skipped"][0]["reason"]
