"""Work that must not grow with the square of a library's size."""

from aiwg_omp.sources import tree
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.gathering import Gatherer
from tests.support.folders import agent


def test_a_shared_file_is_searched_for_a_key_once(library, monkeypatch):
    scripts = [f"bin/tool-{number}" for number in range(5)]
    library.write(dict.fromkeys(scripts, "#!/bin/sh\necho hello\n"))
    for script in scripts:
        (library / script).chmod(0o755)
    searched = []
    monkeypatch.setattr(tree, "is_key_file", lambda name, _content: searched.append(name))
    gatherer = Gatherer(tree.Tree(str(library), fetched=True))
    for script in scripts:
        assert [file.path for file, _ in gatherer.gather("", [script])] == scripts
    assert sorted(searched) == [script.removeprefix("bin/") for script in scripts]


def test_a_broken_file_is_not_compared_with_every_receipt(project, library, monkeypatch):
    library.write({f"agents/a{number}.md": agent(f"a{number}") for number in range(20)})
    project.deploy(library)
    library.write({"agents/a7.md": "---\nname: a7\n"})
    compared = []
    is_origin_of = Card.is_origin_of

    def counted(card, receipt):
        if card.facts.fault:
            compared.append(receipt["source"])
        return is_origin_of(card, receipt)

    monkeypatch.setattr(Card, "is_origin_of", counted)
    project.aiwg("refresh", code=1)
    assert set(compared) == {"agents/a7.md"}
    assert project.has(".omp/agents/a7.md")
