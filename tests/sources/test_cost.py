"""Work that must not grow with the square of a library's size."""

from aiwg_omp.sources.catalog import Card
from tests.support.folders import agent


def test_a_broken_file_is_not_compared_with_every_receipt(project, library, monkeypatch):
    library.write({f"agents/a{number}.md": agent(f"a{number}") for number in range(20)})
    project.deploy(library)
    library.write({"agents/a7.md": "---\nname: a7\n"})
    compared = []
    is_origin_of = Card.is_origin_of

    def counted(card, bundle, source):
        if card.facts.fault:
            compared.append(source)
        return is_origin_of(card, bundle, source)

    monkeypatch.setattr(Card, "is_origin_of", counted)
    project.aiwg("refresh", code=1)
    assert set(compared) == {"agents/a7.md"}
    assert project.has(".omp/agents/a7.md")
