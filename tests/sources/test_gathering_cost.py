"""Many scripts that share a folder must not each pay for looking through it."""

from aiwg_omp.sources import tree
from aiwg_omp.sources.gathering import Gatherer


def test_a_shared_file_is_searched_for_a_key_once(library, monkeypatch):
    scripts = [f"bin/tool-{number}" for number in range(5)]
    library.write(dict.fromkeys(scripts, "#!/bin/sh\necho hello\n"))
    for script in scripts:
        (library / script).chmod(0o755)
    searched = []
    monkeypatch.setattr(tree, "holds_key", lambda name, _content: searched.append(name))
    gatherer = Gatherer(tree.Tree(str(library), fetched=True))
    for script in scripts:
        assert [file.path for file, _ in gatherer.gather("", [script])] == scripts
    assert sorted(searched) == [script.removeprefix("bin/") for script in scripts]
