"""The folders that the benchmark works on."""

import json
import re
import shutil
import subprocess

BUNDLES = "agentic/code"


def writable_copy(source, target):
    shutil.copytree(source, target, copy_function=shutil.copyfile)
    for folder in (target, *filter(lambda path: path.is_dir(), target.rglob("*"))):
        folder.chmod(0o755)
    return target


def multiplied(corpus, target, times):
    """Each copy of a bundle has names and content of its own, so that nothing deploys once."""
    writable_copy(corpus, target)
    originals = [path for path in target.glob(f"{BUNDLES}/*/*") if path.parent.name != "agents"]
    for number in range(1, times):
        for original in originals:
            bundle = writable_copy(original, original.with_name(f"{original.name}-{number}"))
            (bundle / "manifest.json").write_text(json.dumps({"id": bundle.name}))
            for path in bundle.rglob("*.md"):
                text = re.sub(r"(?m)^(name: [a-z0-9-]+)$", rf"\1-{number}", path.read_text("utf-8"))
                path.write_text(f"{text}\nCopy {number}.\n", "utf-8")
            for path in [
                p for kind in ("agents", "rules", "skills") for p in bundle.glob(f"{kind}/*")
            ]:
                if path.name.islower() and not re.search("template|compat|manifest", path.name):
                    stem, dot, suffix = path.name.partition(".")
                    path.rename(path.with_name(f"{stem}-{number}{dot}{suffix}"))
    return target


def ruler_input(deployed, target):
    """The resources that aiwg deployed, in ruler's layout."""
    receipts = shutil.ignore_patterns(".aiwg-manifest.json")
    shutil.copytree(deployed / ".omp/rules", target, ignore=receipts)
    shutil.copytree(deployed / ".omp/agents", target / "agents", ignore=receipts)
    shutil.copytree(deployed / ".agents/skills", target / "skills", ignore=receipts)
    for agent in target.glob("agents/*.md"):  # ruler skips an agent that has a list of models
        agent.write_bytes(re.sub(rb"(?m)^model: \[.*\n", b"", agent.read_bytes(), count=1))
    return target


def large_repository(corpus, target, files=20_000):
    """The corpus, committed among many files that are no resources."""
    writable_copy(corpus, target)
    for number in range(files):
        path = target / f"src/module{number // 50}/file{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{number}\n" * 200)
    # As GitHub and GitLab do, it serves a part of a commit.
    setting = ("uploadpack.allowFilter", "true")
    subprocess.run(["git", "-C", committed(target), "config", *setting], check=True)
    return target


def committed(folder):
    identity = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com")
    for arguments in (("init",), ("add", "--all"), ("commit", "--message=all"), ("gc",)):
        git = ["git", "-C", folder, "-c", "gc.auto=0", *identity, *arguments]
        subprocess.run(git, check=True, capture_output=True)
    return folder


def multiplied_skills(library, target, times):
    """`library` has its skills in `skills/`."""
    for number in range(times):
        for original in library.glob("skills/*/"):
            copy = writable_copy(original, target / f"skills/{original.name}-{number}")
            text = (copy / "SKILL.md").read_text("utf-8")
            text = re.sub(r"(?m)^name: .*", f"name: {copy.name}", text, count=1)
            (copy / "SKILL.md").write_text(text, "utf-8")
    return target


def with_an_update(library):
    """A repository in which one skill has changed since the tag `before`."""
    subprocess.run(["git", "-C", committed(library), "tag", "before"], check=True)
    path = min(library.glob("skills/*/SKILL.md"))
    path.write_bytes(path.read_bytes() + b"\nOne more line.\n")
    return committed(library)
