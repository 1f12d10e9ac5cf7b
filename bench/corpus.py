"""Seeded logs, incidents that quote them, and plain BM25 to compare our ranking with."""

import random
import re
import sqlite3

from samples import pack, write

TROUBLES = 300
_ROUTINE_KINDS = 80


class Logs:
    """A made-up service. Its routine lines and its troubles draw on one vocabulary, as real ones do."""

    def __init__(self, seed):
        self._random = choose = random.Random(seed)
        syllables = [first + second for first in "bdfgklmnprstvz" for second in "aiou"]
        self._words = ["".join(choose.choices(syllables, k=3)) for _ in range(600)]
        self._routine = [self._template("INFO") for _ in range(_ROUTINE_KINDS)]
        # Troubles come in families whose lines differ in a few words.
        families = [self._template("ERROR") for _ in range(TROUBLES // 5)]
        self._troubles = [[*choose.choice(families), *self._some(self._words, 2)] for _ in range(TROUBLES)]

    def line(self, trouble):
        return self._filled(self._troubles[trouble])

    def stretch(self, trouble, lines):
        """A trouble's line among routine ones."""
        text = [self._filled(template) for template in self._some(self._routine, lines)]
        text.insert(self._random.randrange(lines), self.line(trouble))
        return "\n".join(text)

    def _some(self, choices, count):
        return self._random.choices(choices, [1 / rank for rank in range(1, len(choices) + 1)], k=count)

    def _template(self, level):
        parts = self._some(self._words, self._random.randint(3, 8))
        parts += self._random.choices(["{number}", "id={hex}", "user={name}", "took={number}ms"], k=2)
        self._random.shuffle(parts)
        return ["{time}", level, *parts]

    def _filled(self, template):
        choose = self._random
        return " ".join(template).format(
            time=f"{choose.randrange(24):02}:{choose.randrange(60):02}:{choose.randrange(60):02}",
            number=choose.randrange(2000),
            hex=f"{choose.getrandbits(40):010x}",
            name=choose.choice(self._words[-40:]),
        )


def store(folder, logs, count):
    """Incident number N has trouble N modulo TROUBLES. Return each one's log."""
    texts = [logs.stretch(number % TROUBLES, 10 + number % 31) for number in range(count)]
    for number, text in enumerate(texts):
        evidence = [{"id": "e1", "kind": "log", "ref": "log:1-60", "excerpt": text}]
        write(folder / "incident", str(number), pack(brief={"evidence": evidence}, slug=str(number)))
    return texts


def bm25(texts):
    """A function from a query to the number of the best text, by SQLite's BM25."""
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE texts USING fts5(text)")
    database.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))

    def best(query):
        words = " OR ".join(f'"{word}"' for word in sorted(set(re.findall(r"[^\W_]+", query))))
        return database.execute("SELECT rowid FROM texts(?) ORDER BY rank LIMIT 1", (words,)).fetchone()[0]

    return best
