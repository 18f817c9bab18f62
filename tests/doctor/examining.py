"""Ask the doctor, and read the real OMP's own account beside it."""

from pathlib import Path

STAND_IN = "a stand-in, which cannot say what OMP loads"


def findings_of(folder, *arguments):
    """No examination may change the folder."""
    before = folder.tree()
    result = folder.aiwg("doctor", "--json", *arguments, code=None)
    assert folder.tree() == before
    findings = result.json["findings"]
    assert all(finding["fix"] for finding in findings)
    assert result.code == int(any(finding["severity"] == "error" for finding in findings))
    return [finding for finding in findings if finding["detail"] != STAND_IN]


def details(folder, *arguments):
    return {each["subject"]: each["detail"] for each in findings_of(folder, *arguments)}


def doctor(folder, *arguments):
    """The subjects by code."""
    by_code = {}
    for finding in findings_of(folder, *arguments):
        by_code.setdefault(finding["code"], set()).add(finding["subject"])
    return by_code


def loaded(probe, folder):
    """The files below `folder` that OMP uses, of every kind that has a path."""
    paths = [
        *(each["filePath"] for each in probe["agents"] if not each["disabled"]),
        *(each["path"] for each in probe["rules"] if each["bucket"] != "dropped"),
        # OMP 19 keeps a skill that loses its name, as `agents/NAME`.
        *(each["filePath"] for each in probe["skills"] if "/" not in each["name"]),
        *(each["path"] for each in probe["contextFiles"]),
        *probe["extensions"],
    ]
    inside = (Path(path) for path in paths if path and Path(path).is_relative_to(folder))
    return {path.relative_to(folder).as_posix() for path in inside}


def context(probe):
    return "\n".join(file["content"] for file in probe["contextFiles"])


def edit(folder, path, old, new):
    text = folder.read(path)
    assert old in text
    folder.write({path: text.replace(old, new, 1)})
