"""The ways to name a source. The user's `insteadOf` leads each host to a folder."""

import json
import shutil

import pytest

from aiwg_omp.config.model import SourceChoice, location_of
from aiwg_omp.errors import AiwgError
from aiwg_omp.sources.git.checkout import pin
from aiwg_omp.sources.opening import choose_source, is_same_source, read_source
from tests.support.folders import Folder, agent, skill

KIT = "https://github.com/acme/kit"


@pytest.fixture
def kit(tmp_path, home):
    hosts = "".join(f"insteadOf = https://{host}/\n" for host in ("github.com", "gitlab.com"))
    settings = f'[url "{(tmp_path / "hosted").as_uri()}/"]\n{hosts}'
    Folder(home).write({".gitconfig": settings})
    kit = Folder(tmp_path / "hosted/acme/kit").write(
        {
            "skills/pdf/SKILL.md": skill("pdf"),
            "skills/pdf/agents/grader.md": agent("grader"),
            "skills/doc/SKILL.md": skill("doc"),
            "team one/agents/a.md": agent("a"),
        }
    )
    kit.commit()
    kit.git("branch", "release/v2")
    return kit


def resources(choice):
    source = read_source(choice if choice.commit else pin(choice), "/")
    return sorted(f"{r.bundle}/{r.kind}/{r.stem}" for b in source.bundles for r in b.resources)


@pytest.mark.parametrize(
    ("typed", "ref", "path"),
    [
        ("acme/kit", "", ""),
        ("acme/kit/", "", ""),
        ("github:acme/kit@release/v2", "release/v2", ""),
        ("acme/kit//skills/pdf@main", "main", "skills/pdf"),
        ("github.com/acme/kit", "", ""),
        ("https://www.github.com/acme/kit?tab=readme-ov-file#install", "", ""),
        (f"{KIT}/tree/main", "main", ""),
        (f"{KIT}/tree/release/v2", "release/v2", ""),
        (f"{KIT}/tree/release/v2/skills/pdf/", "release/v2", "skills/pdf"),
        (f"{KIT}/tree/main/team%20one", "main", "team one"),
        (f"{KIT}/blob/main/skills/pdf/SKILL.md?plain=1#L3", "main", "skills/pdf"),
    ],
)
def test_what_people_type_or_paste(kit, typed, ref, path):
    assert choose_source(typed, None) == SourceChoice(KIT, ref=ref, path=path)


def test_a_gitlab_page(kit):
    choice = choose_source(
        "https://gitlab.com/acme/kit/-/tree/release/v2/skills?ref_type=heads", "/"
    )
    assert choice == SourceChoice("https://gitlab.com/acme/kit", ref="release/v2", path="skills")
    assert resources(choice) == ["skills/skill/doc", "skills/skill/pdf"]


def test_owner_and_repository_deploy_unless_that_path_exists(project, kit):
    project.deploy("acme/kit")
    assert f"source: {KIT}" in project.read(".omp/aiwg.yml")
    other = Folder(project / "../other").write({"acme/kit/agents/near.md": agent("near")})
    other.deploy("acme/kit")
    assert other.names(".omp/agents") == ["near"]


def test_only_the_named_folder_is_checked_out(kit, home):
    assert resources(choose_source("acme/kit", None, "./skills/pdf/")) == ["pdf/skill/pdf"]
    assert [path.parent.name for path in home.rglob("SKILL.md")] == ["pdf"]


def test_two_folders_of_one_repository_are_two_sources(kit):
    pdf, doc = (choose_source("acme/kit", None, f"skills/{name}") for name in ("pdf", "doc"))
    assert not is_same_source(pdf, doc, "/")
    assert is_same_source(pdf, choose_source(f"{KIT}.git//skills/pdf", None), "/")
    assert read_source(pin(pdf), "/").location == location_of(pdf) == f"{KIT}//skills/pdf"


@pytest.mark.parametrize(
    ("typed", "path", "said"),
    [
        ("acme/kit", "skills/pfd", "has no folder skills/pfd"),
        ("acme/kit", "skills/pdf/SKILL.md", "has no folder"),
        ("acme/kit", "../other", "not a folder inside the repository"),
        (f"{KIT}/blob/main/agents/a.md", "", "is a file"),
    ],
)
def test_a_wrong_folder_is_named(kit, typed, path, said):
    with pytest.raises(AiwgError, match=said):
        resources(choose_source(typed, None, path))


def marketplace(library, *entries):
    library.write({".claude-plugin/marketplace.json": json.dumps({"plugins": entries})})
    return {b.name: b for b in read_source(SourceChoice(str(library)), "/").bundles}


def test_an_entry_hosted_elsewhere_opens_as_its_marketplace_describes_it(kit, library):
    commit = kit.git("rev-parse", "HEAD")
    kit.write({"team one/agents/later.md": agent("later")}).commit()
    subdir = {"source": "git-subdir", "url": "acme/kit", "path": "team one", "sha": commit}
    whole = {"source": "github", "repo": "acme/kit"}
    bundles = marketplace(
        library,
        {"name": "Crew", "source": subdir},
        {"name": "papers", "source": whole, "skills": ["./skills/pdf"], "strict": False},
    )
    assert resources(bundles["crew"].remote) == ["crew/agent/a"]
    assert resources(bundles["papers"].remote) == ["papers/skill/pdf"]


@pytest.mark.parametrize(
    "place",
    [
        {"source": "url", "url": "file:///srv/private"},
        {"source": "url", "url": "/srv/private"},
        {"source": "git-subdir", "url": "../private", "path": "x"},
        {"source": "git-subdir", "url": KIT, "path": "../../x"},
        {"source": "url", "url": KIT, "ref": "--upload-pack=x"},
        {"source": "npm", "package": "acme/kit"},
        "file:///srv/private",
        "acme/kit",
    ],
)
def test_a_marketplace_can_name_only_a_git_server(library, place):
    near = {"name": "near", "source": {"source": "url", "url": KIT}}
    bundles = marketplace(library, near, {"name": "far", "source": place})
    assert bundles["near"].remote
    assert bundles["far"].remote is None


def test_a_relative_source_is_found_from_a_worktree_at_another_depth(project, stocked, tmp_path):
    project.git("init")
    project.deploy("../library")
    project.commit()
    project.git("worktree", "add", "trees/topic")
    worktree = Folder(project / "trees/topic")
    stocked.write({"agents/new.md": agent("new")})
    worktree.aiwg("refresh")
    assert worktree.names(".omp/agents") == ["helper", "new"]
    assert "source: ../library" in worktree.read(".omp/aiwg.yml")
    shutil.rmtree(stocked)
    assert "does not exist" in worktree.aiwg("refresh", code=1).err


@pytest.mark.parametrize("place", ["project/trees/topic", "elsewhere/deep/topic"])
def test_a_source_that_is_added_in_a_worktree_works_in_the_main_checkout(
    project, stocked, tmp_path, place
):
    project.write({"team/agents/ours.md": agent("ours"), ".gitignore": "trees/\n"}).commit()
    project.git("worktree", "add", tmp_path / place)
    worktree = Folder(tmp_path / place)
    worktree.aiwg("add", "../../../library")
    worktree.aiwg("add", "./team")
    worktree.commit()
    project.git("merge", "topic")
    assert "source: ../library" in project.read(".omp/aiwg.yml")
    assert "source: ./team" in project.read(".omp/aiwg.yml")
    for checkout in (project, worktree):
        checkout.aiwg("status", "--check")
    worktree.aiwg("remove", "../../../library")
    assert worktree.names(".omp/agents") == ["ours"]


def test_a_namesake_beside_the_worktree_does_not_take_the_place_of_the_source(
    project, stocked, tmp_path
):
    project.commit()
    project.git("worktree", "add", tmp_path / "trees/topic")
    Folder(tmp_path / "trees/library").write({"agents/other.md": agent("other")})
    worktree = Folder(tmp_path / "trees/topic")
    worktree.aiwg("add", "../../library")
    worktree.commit()
    project.git("merge", "topic")
    project.aiwg("status", "--check")
    assert project.names(".omp/agents") == ["helper"]


@pytest.mark.parametrize(
    ("typed", "ref", "path"),
    [
        ("acme/kit#release/v2", "release/v2", ""),
        (f"{KIT}#release/v2", "release/v2", ""),
        ("acme/kit/skills/pdf", "", "skills/pdf"),
        ("acme/kit/skills/pdf@main", "main", "skills/pdf"),
        ("acme/kit/tree/release/v2/skills", "release/v2", "skills"),
    ],
)
def test_the_spellings_of_other_installers(kit, typed, ref, path):
    assert choose_source(typed, None) == SourceChoice(KIT, ref=ref, path=path)


def test_a_ref_with_no_repository_does_not_mean_the_project(project, kit):
    project.write({"agents/mine.md": agent("mine")}).commit()
    assert "does not exist" in project.aiwg("add", "@main", code=1).err
