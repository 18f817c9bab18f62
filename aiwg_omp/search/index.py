"""The word index. It lives in memory, and the cache keeps an image of it between runs."""

import marshal
import re
import sqlite3
from collections.abc import Iterator, Sequence

from aiwg_omp.errors import AiwgError
from aiwg_omp.search.collection import Collection
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.files import short_key
from aiwg_omp.system.progress import tracked

FIELDS = ("name", "title", "description", "triggers", "bundle", "usage", "headings", "body")
_OPTIONS = "content='', columnsize=0, tokenize='porter unicode61 remove_diacritics 2'"
_SCHEMA = f"""
    CREATE VIRTUAL TABLE text USING fts5({", ".join(FIELDS)}, {_OPTIONS});
    CREATE VIRTUAL TABLE places USING fts5vocab(text, instance);
    CREATE VIRTUAL TABLE stems USING fts5vocab(text, row);
    CREATE TABLE extras(spellings, lengths);
"""
_STEMMER = f"""
    PRAGMA temp_store = MEMORY;
    CREATE VIRTUAL TABLE temp.typed USING fts5(text, {_OPTIONS});
    CREATE VIRTUAL TABLE temp.typed_places USING fts5vocab(temp, typed, instance);
"""


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", _spelled_out(text))


def _spelled_out(text: str) -> str:
    """The tokenizer drops signs, and some names are nothing without theirs."""
    text = text.lower().replace("c#", "csharp").replace("f#", "fsharp").replace("c++", "cpp")
    return text.replace(" .net", " dotnet")


def name_text(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)


class Index:
    """Resources are known by their position in the collection."""

    def __init__(self, collection: Collection) -> None:
        self.size = len(collection.cards)
        contents = "\n".join(f"{key} {blurb.digest}" for key, blurb in collection.blurbs.items())
        cache = Cache(f"index of {collection.key}")
        key = (sqlite3.sqlite_version, short_key(contents))
        self._database = sqlite3.connect(":memory:")
        try:
            image = cache.get(key, lambda: _build(collection))
            cache.save()  # first, because saving and loading each make a copy
            self._database.deserialize(image)
            self._database.executescript(_STEMMER)
        except (sqlite3.OperationalError, AttributeError) as error:
            raise AiwgError(
                f"this Python's SQLite {sqlite3.sqlite_version} cannot search: {error}",
                "use a Python with SQLite 3.36 or later and FTS5; `aiwg list` needs neither",
            ) from None
        (lengths,) = self._database.execute("SELECT lengths FROM extras").fetchone()
        self.lengths: dict[str, list[float]] = marshal.loads(lengths)  # 1 is a field's average

    def close(self) -> None:
        self._database.close()

    def stemmed(self, texts: Sequence[str]) -> list[list[str]]:
        """The stems of each text, from the tokenizer that made the index."""
        run = self._database.execute
        run("INSERT INTO typed(typed) VALUES ('delete-all')")
        rows = enumerate(map(_spelled_out, texts))
        self._database.executemany("INSERT INTO typed(rowid, text) VALUES (?, ?)", rows)
        stems: list[list[str]] = [[] for _ in texts]
        for number, stem in run("SELECT doc, term FROM typed_places ORDER BY doc, offset"):
            stems[number].append(stem)
        return stems

    def places(self, stem: str) -> list[tuple[int, str, int]]:
        """Resource, field and count."""
        query = "SELECT doc, col, count(*) FROM places WHERE term = ? GROUP BY doc, col"
        return self._database.execute(query, (stem,)).fetchall()

    def stems_from(self, prefix: str) -> list[str]:
        query = "SELECT term FROM stems WHERE term > ?1 AND term < ?1 || char(0x10FFFF)"
        return [stem for (stem,) in self._database.execute(query, (prefix,))]

    def with_phrase(self, words: Sequence[str], fields: Sequence[str]) -> set[int]:
        """`words` come from `words_of`, so they hold no quote."""
        phrase = f'{{{" ".join(fields)}}}: "{" ".join(words)}"'
        found = self._database.execute("SELECT rowid FROM text WHERE text MATCH ?", (phrase,))
        return {number for (number,) in found}

    def spellings(self) -> list[str]:
        """The words of names and descriptions as written, for correcting typos."""
        (words,) = self._database.execute("SELECT spellings FROM extras").fetchone()
        return str(words).split()


def _build(collection: Collection) -> bytes:
    database = sqlite3.connect(":memory:")
    spellings: set[str] = set()
    sizes = {field: [0] * len(collection.cards) for field in FIELDS}

    def rows() -> Iterator[tuple[object, ...]]:
        for number, card in enumerate(tracked(collection.cards, "indexing")):
            blurb = collection.blurbs[card.id]
            if not card.resource.refusal:
                name, triggers = name_text(card.id.name), "\n".join(blurb.triggers)
                own = (name, blurb.title, card.facts.description, triggers)
                spellings.update(words_of(" ".join(own)))
                texts = (*own, card.owner.bundle.name, *collection.passages(card))
                for field, text in zip(FIELDS, texts, strict=True):
                    sizes[field][number] = len(text)
                yield number, *map(_spelled_out, texts)

    database.executescript(_SCHEMA)
    insert = f"INSERT INTO text(rowid, {', '.join(FIELDS)}) VALUES (?{', ?' * len(FIELDS)})"
    database.executemany(insert, rows())
    lengths = marshal.dumps({field: _relative(sizes[field]) for field in FIELDS})
    database.execute("INSERT INTO extras VALUES (?, ?)", (" ".join(sorted(spellings)), lengths))
    database.commit()
    image = database.serialize()
    database.close()
    return image


def _relative(sizes: Sequence[int]) -> list[float]:
    average = sum(sizes) / max(1, sum(map(bool, sizes))) or 1
    return [size / average for size in sizes]
