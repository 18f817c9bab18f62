"""Ranking, and the index that serves it."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from aiwg_omp.config.model import SourceChoice
from aiwg_omp.search import reading
from aiwg_omp.search.collection import Collection
from aiwg_omp.search.ranking import rank
from aiwg_omp.sources.catalog import Catalog
from aiwg_omp.sources.opening import read_source
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.files import cache_folder

SKILLS = {
    "pdf-extractor": ("Extract text and tables from PDF files", ""),
    "pr-review": ("Look over a PR before it merges", ""),
    "open-change": ("Send work upstream", "Opens a pull request (PR)."),
    "postmortem": ("Write up an outage without blame", ""),
    "deploy-service": ("Ship a service to a Kubernetes cluster", ""),
    "checkpoint": ("Record progress", '## Triggers\n\n- "save my place" makes one\n'),
    "place-saver": ("Save a place on a map", ""),
    "load-test": ("Measure throughput", ""),
    "fixtures": ("Load data for a test", ""),
    "managed-style": ("Conventions for C# code", ""),
    "native-style": ("Conventions for C++ code", ""),
}


def described(description, body=""):
    return f"---\ndescription: {description}\n---\n{body}\n"


def catalog_of(folder):
    cache = Cache("a test")
    catalog = Catalog([read_source(SourceChoice(str(folder)), "")], cache)
    collection = Collection(str(folder), catalog.cards(catalog.owners), cache)
    cache.save()
    return collection


def names(folder, phrase):
    return [hit.card.id.name for hit in rank(catalog_of(folder), phrase)]


@pytest.fixture
def shelf(library):
    return library.write({f"skills/{n}/SKILL.md": described(*text) for n, text in SKILLS.items()})


@pytest.fixture
def settled(shelf):
    """Old enough for its stamps to be trusted, and indexed."""
    time.sleep(0.06)
    assert names(shelf, "outage") == ["postmortem"]
    return shelf


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("extracting a table", "pdf-extractor"),
        ("kuberentes", "deploy-service"),
        ("deployment", "deploy-service"),
        ("post mortem", "postmortem"),
        ("pull request", "pr-review"),
        ("Save my place!", "checkpoint"),
        ("a load test", "load-test"),
        ("C# conventions", "managed-style"),
        ("c++ conventions", "native-style"),
    ],
)
def test_a_resource_is_found_in_other_words_than_its_own(shelf, phrase, expected):
    best = rank(catalog_of(shelf), phrase)[0]
    assert best.card.id.name == expected
    assert best.score > 0.2


def test_only_the_exact_name_scores_one(shelf):
    catalog = catalog_of(shelf)
    assert rank(catalog, "PDF_extractor")[0].score == 1
    assert 0.9 < rank(catalog, "pdf extracotr")[0].score < 1


@pytest.mark.parametrize("phrase", ["restaurant review", "church service hymns", "the of", "zebra"])
def test_one_shared_word_is_not_a_fit(shelf, phrase):
    assert all(hit.score < 0.2 for hit in rank(catalog_of(shelf), phrase))


@settings(max_examples=40, deadline=None, suppress_health_check=list(HealthCheck), database=None)
@given(st.text())
@example("pdf\" OR name:* NEAR(a b) -x ^y {z} \0 '; DROP TABLE text")
@example("² ⅷ \U0001e290 \u19b0 İ")
@example(" ".join(f"word{number}" for number in range(5000)))
def test_any_phrase_gives_ordered_scores_between_zero_and_one(shelf, phrase):
    scores = [hit.score for hit in rank(catalog_of(shelf), phrase)]
    assert scores == sorted(scores, reverse=True)
    assert all(0 < score <= 1 for score in scores)


def test_unchanged_files_are_not_read_again(settled, monkeypatch):
    monkeypatch.setattr(reading, "read_texts", lambda card: pytest.fail(card.label))
    assert names(settled, "throughput") == ["load-test"]


def test_the_index_follows_the_source_even_through_a_disguised_edit(settled):
    path = settled / "skills/postmortem/SKILL.md"
    before = path.stat()
    for old, new in [("outage", "walrus"), ("walrus", "badger")]:
        path.write_text(path.read_text().replace(old, new))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert (names(settled, old), names(settled, new)) == ([], ["postmortem"])
    path.rename(settled / "skills/zoo.md")
    assert names(settled, "badger") == ["zoo"]
    assert names(settled, "upstream") == ["open-change"]


@pytest.mark.parametrize("damage", [lambda b: b[:99], lambda b: b.replace(b"outag", b"xxxxx")])
def test_a_damaged_cache_is_rebuilt(settled, damage):
    files = list(Path(cache_folder(), "results").iterdir())
    assert files
    for file in files:
        file.write_bytes(damage(file.read_bytes()))
    assert names(settled, "outage") == ["postmortem"]


def test_search_needs_no_writable_cache(shelf, monkeypatch):
    monkeypatch.setenv("AIWG_CACHE_DIR", str(shelf / "skills/fixtures/SKILL.md/cache"))
    assert names(shelf, "outage") == ["postmortem"]


def test_several_processes_may_build_the_index_at_once(shelf, project):
    command = [sys.executable, "-m", "aiwg_omp", "discover", "outage", "--json", "--source", shelf]
    runs = [subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE) for _ in range(4)]
    answers = [json.loads(run.communicate()[0]) for run in runs]
    assert [answer["results"][0]["name"] for answer in answers] == ["postmortem"] * 4


def test_unreadable_resources_stop_nothing(shelf):
    shelf.write({"agents/garbled.md": b"\xff\xfe", "rules/open.md": "---\nname: x\n"})
    os.mkfifo(shelf / "rules/pipe.md")
    assert names(shelf, "outage") == ["postmortem"]
    assert names(shelf, "garbled") == ["garbled"]
    assert names(shelf, "pipe") == []


def test_the_published_cases_are_found_and_unrelated_phrases_are_not(corpora, project):
    def results(*arguments):
        return project.aiwg("discover", *arguments, "--json", "--source", corpora / "aiwg").json

    cases = json.loads((corpora / "discover-cases.json").read_text())["cases"]
    hits = [
        [r["name"] in case["expected"] for r in found["results"]]
        for case in cases
        for found in [results(case["query"], "--type", case["type"], "--limit", 3)]
    ]
    assert sum(any(each[:1]) for each in hits) >= 0.75 * len(cases)
    assert sum(map(any, hits)) >= 0.95 * len(cases)
    for phrase in ("chocolate cake recipe", "wine review", "memory foam mattress", "garden design"):
        assert all(result["score"] <= 0.2 for result in results(phrase)["results"]), phrase
