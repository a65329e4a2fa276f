"""Reads the change that an English query names, such as "a man sits down" or "the door closes".

verbs.toml lists the verbs, in opposite pairs. There is no parser of English here: a listed word
counts as the verb if the words beside it say so, which they do not in "an open door".
"""

import functools
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Form = Literal["plain", "s", "ing", "past"]  # open, opens, opening, opened

_WORD = re.compile(r"[a-z]+(?:['-][a-z]+)*|\d+|[^\sa-z\d]")
_DETERMINERS = frozenset(
    "a an the his her their its my your our this that some another one two it them something "
    "himself herself themselves both all".split()
)
_ARTICLES = frozenset("a an the his her their its my your our".split())
_PREPOSITIONS = frozenset(
    "of in on at with from into onto by for over under near behind beside through across toward "
    "towards out off up down against inside outside around along to after before".split()
)
_CLAUSE_ENDS = frozenset("and while as then when but or , . ! ? ; :".split())
_AUXILIARIES = frozenset(
    "is are was were am be been being has have had will gets get got just then also again slowly "
    "quickly suddenly finally".split()
)
_LONGEST_OBJECT = 5  # words between a verb and its particle, as in "picks the red cup up"


@dataclass(frozen=True)
class Change:
    """What a query says has changed, as texts that a backbone can embed."""

    opposite: str  # the query with its verb reversed
    before: str
    after: str
    is_required: bool  # False if the words may also name a state, as in "a man sits on a bench"


@dataclass(frozen=True)
class _Side:
    state: str
    verb: str  # the usual way to say it, in the plain form


@dataclass(frozen=True)
class _Phrase:
    """One way of saying one side of a pair."""

    side: _Side
    opposite: _Side
    tail: tuple[str, ...]  # what follows the verb
    needs_mover: bool
    is_often_noun: bool
    may_be_state: bool


@dataclass(frozen=True)
class _Clause:
    subject: Sequence[str]
    rest: Sequence[str]  # all after the verb, without the phrase's own words
    phrase_words: int


def change_in(query: str) -> Change | None:
    """The first change that a query names, if any."""
    words = _WORD.findall(query.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    for at, word in enumerate(words):
        found = []
        for phrase, form in _phrases().get(word, ()):
            if clause := _clause(words, at, phrase):
                is_required = _requirement(clause, phrase, form, words[at - 1] if at else "")
                found += [(clause, phrase, form, is_required)] * (is_required is not None)
        if found:
            clause, phrase, form, is_required = max(found, key=lambda match: match[0].phrase_words)
            return _change(clause, phrase, form, bool(is_required))
    return None


def _clause(words: Sequence[str], at: int, phrase: _Phrase) -> _Clause | None:
    """The words around the verb at `at`, if the rest of the phrase follows it."""
    after, own = list(words[at + 1 :]), [word for word in phrase.tail if word not in "_$"]
    positions = [at for at, word in enumerate(phrase.tail) if word not in "_$"]
    if own and [*after, ""][: max(positions) + 1] and _has_at(after, own, positions):
        rest = after[max(positions) + 1 :]
    elif len(own) == 1 and "_" in phrase.tail and own[0] in after[1 : _LONGEST_OBJECT + 1]:
        # "puts a hat on" is "puts on a hat", but "puts a hat on the table" is not.
        particle = after.index(own[0], 1)
        rest, following = after[:particle] + after[particle + 1 :], after[particle + 1 :][:1]
        if _object(after[:particle]) != after[:particle] or _object(following):
            return None
    elif own:
        return None
    else:
        rest = after
    last = phrase.tail[-1] if phrase.tail else ""
    if (last == "_" and not _object(rest)) or (last == "$" and _object(rest)):
        return None
    subject = [word for word in words[:at] if word not in _AUXILIARIES]
    if phrase.needs_mover and not _is_mover(subject):
        return None
    return _Clause(subject, rest, len(own) + (last == "_") + phrase.needs_mover)


def _has_at(words: Sequence[str], wanted: Sequence[str], positions: Sequence[int]) -> bool:
    return [words[at] for at in positions if at < len(words)] == list(wanted)


def _requirement(clause: _Clause, phrase: _Phrase, form: Form, previous: str) -> bool | None:
    """Whether the change must be seen; or None if the word is no verb of change here."""
    if previous in _ARTICLES or previous in _PREPOSITIONS - {"to"}:
        return None  # "the opening scene", "with closed eyes"
    has_particle = any(word not in "_$" for word in phrase.tail)
    if phrase.may_be_state:
        is_state = form == "ing" and not has_particle and "_" not in phrase.tail  # "a man sitting"
        return None if is_state or not (clause.subject or form == "ing") else False
    has_object = bool(clause.rest) and clause.rest[0] in _DETERMINERS
    if has_particle or has_object or _is_mover(clause.subject) or previous in ("being", "gets"):
        return True
    if phrase.is_often_noun:  # "the sun sets", but not "a chess set" or "the autumn leaves"
        is_singular = clause.subject[:1] in (["a"], ["an"]) or clause.subject[-1:] == ["sun"]
        if form == "s" and is_singular:
            return True
        return False if form == "ing" and clause.subject else None
    if not clause.subject:
        return None if form in ("plain", "past") else False  # "open road", "opening ceremony"
    if form in ("s", "ing"):
        return True
    is_plural = clause.subject[-1].endswith("s")
    return False if "with" not in clause.subject and (form == "past" or is_plural) else None


def _change(clause: _Clause, phrase: _Phrase, form: Form, is_required: bool) -> Change:
    thing, subject = _object(clause.rest), _last_clause(clause.subject)
    parts = {
        "who": " ".join(subject) or "a person",
        "what": " ".join(word for word in thing or subject if word not in _ARTICLES),
        "activity": " ".join(word for word in clause.rest if word not in ("to", ".")) or "moving",
    }
    if not thing and "{who}" in phrase.side.state and "{what}" in phrase.side.state:
        parts["what"] = "clothes"  # "gets dressed"
    verb, *particles = phrase.opposite.verb.split()
    reverse = [*clause.subject, _inflected(verb)[form][0], *particles, *clause.rest]
    before, after = (side.state.format(**parts) for side in (phrase.opposite, phrase.side))
    return Change(" ".join(word for word in reverse if word != "."), before, after, is_required)


def _object(words: Sequence[str]) -> list[str]:
    """The words up to the first preposition or the end of the clause."""
    ends = (at for at, word in enumerate(words) if word in _PREPOSITIONS | _CLAUSE_ENDS)
    return [word for word in words[: next(ends, len(words))] if word not in _AUXILIARIES]


def _last_clause(words: Sequence[str]) -> list[str]:
    """The subject alone: "a man" of "a man in a hat smiles and"."""
    return _object(words)[:3] if set(words) & _CLAUSE_ENDS else list(words)


def _is_mover(subject: Sequence[str]) -> bool:
    """Whether it is a person, an animal or a vehicle: "a man", "two men in hats"."""
    head = _object(subject)[-1:] if not set(subject) & _CLAUSE_ENDS else subject[:3]
    return any({word, word.removesuffix("s")} & _words("movers") for word in head)


def _inflected(verb: str) -> dict[Form, list[str]]:
    """The usual spelling of each form comes first. Others that no one writes do no harm."""
    irregular = _lexicon()["irregular"].get(verb, "").split()
    is_doubled = bool(re.search(r"(^[^aeiou]*|qu|beg|unz|unwr)[aeiou][^aeiouwxy]$", verb))
    stem = verb + verb[-1] if is_doubled else verb.removesuffix("e")
    before_e = re.sub(r"(?<=[^aeiou])y$", "i", stem)
    takes_es = before_e != stem or verb.endswith(("s", "sh", "ch", "o"))
    return {
        "plain": [verb],
        "s": [before_e + "es" if takes_es else verb + "s"],
        "ing": [*(form for form in irregular if form.endswith("ing")), stem + "ing"],
        "past": [*(form for form in irregular if not form.endswith("ing")), before_e + "ed"],
    }


@functools.cache
def _phrases() -> dict[str, list[tuple[_Phrase, Form]]]:
    """The phrases that each written form of a verb may begin."""
    found = defaultdict(list)
    for pair in _lexicon()["pairs"]:
        for verb, phrase in (
            *_said(pair["one"], pair["other"]),
            *_said(pair["other"], pair["one"]),
        ):
            for form, spellings in _inflected(verb).items():
                for spelling in spellings:
                    found[spelling].append((phrase, form))
    return dict(found)


def _said(own: dict[str, str], other: dict[str, str]) -> Iterator[tuple[str, _Phrase]]:
    side, opposite = (
        _Side(entry["state"], entry["said"].split(",")[0].strip("?~_ ")) for entry in (own, other)
    )
    for way in own["said"].split(","):
        verb, *tail = (word for word in way.strip("?~ \n").split() if word != "WHO")
        phrase = _Phrase(side, opposite, tuple(tail), "WHO" in way, "?" in way, "~" in way)
        yield from ((each, phrase) for each in (_words("motion") if verb == "MOVE" else [verb]))


@functools.cache
def _words(name: str) -> frozenset[str]:
    return frozenset(_lexicon()[name].split())


@functools.cache
def _lexicon() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("verbs.toml").read_text(encoding="utf-8"))
