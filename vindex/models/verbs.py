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
# Backbones learn from captions, which name what they show and seldom use pronouns.
_NOUNS = {"he": "a man", "she": "a woman", "they": "people"} | dict.fromkeys(
    ("someone", "somebody", "anyone", "anybody"), "a person"
)
_PLURALS = frozenset("people men women children they we you i".split())
_LONGEST_SUBJECT = 8  # words, as in "a young man in a red baseball cap"
_LONGEST_OBJECT = 5  # words between a verb and its particle, as in "picks the red cup up"


@dataclass(frozen=True)
class Change:
    """What a query says has changed, as texts that a backbone can embed."""

    said: str  # the query, with a noun for any pronoun that is its subject
    opposite: str  # the same with its verb reversed
    before: str
    after: str
    views: tuple[str, ...]  # what its footage looks like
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
    previous: str  # the word before the verb
    subject: Sequence[str]
    rest: Sequence[str]  # all after the verb, without the phrase's own words
    phrase_words: int  # how much of the sentence the phrase accounts for


def change_in(query: str) -> Change | None:
    """The first change that a query names, if any."""
    words = _split(query)
    words[:1] = _NOUNS.get(words[0], words[0]).split() if words else []
    for at, word in enumerate(words):
        found = []
        for phrase, form in _phrases().get(word, ()):
            clause = _clause(words, at, phrase)
            if clause and (is_sure := _is_surely_verb(clause, phrase, form)) is not None:
                found.append((clause, phrase, form, is_sure))
        if found:
            clause, phrase, form, is_sure = max(found, key=lambda match: match[0].phrase_words)
            is_required = is_sure and not phrase.may_be_state and _is_only_action(clause)
            return _change(" ".join(words).rstrip(" ."), clause, phrase, form, is_required)
    return None


def names_brief_action(query: str) -> bool:
    """Whether it has a verb such as "jumps", "throwing" or "drives past"."""
    words = _split(query)
    for at, word in enumerate(words):
        before, following = words[:at], words[at + 1 : at + 2]
        if word in _forms_of("motion") and following in (["past"], ["by"]):
            return True
        if word in _forms_of("brief") and not set(before[-1:]) & (_ARTICLES | _PREPOSITIONS):
            subject = [word for word in before if word not in _AUXILIARIES]
            has_object = set(following) & (_DETERMINERS | _PREPOSITIONS - {"of", "in", "on"})
            if _is_mover(subject) or word.endswith("ing") or (subject and has_object):
                return True
    return False


def _split(query: str) -> list[str]:
    return _WORD.findall(query.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))


def _clause(words: Sequence[str], at: int, phrase: _Phrase) -> _Clause | None:
    """The words around the verb at `at`, if the rest of the phrase follows it."""
    after = list(words[at + 1 :])
    ending = phrase.tail[-1] if phrase.tail[-1:] in (("_",), ("$",)) else ""
    own = phrase.tail[: len(phrase.tail) - len(ending)]
    if len(after) >= len(own) and all(a in ("_", b) for a, b in zip(own, after, strict=False)):
        rest = after[len(own) :]
    elif ending == "_" and len(own) == 1 and own[0] in after[1 : _LONGEST_OBJECT + 1]:
        # "puts a hat on" is "puts on a hat", but "puts a hat on the table" is not.
        particle = after.index(own[0], 1)
        if _object(after[:particle]) != after[:particle] or _object(after[particle + 1 :]):
            return None
        rest = after[:particle] + after[particle + 1 :]
    else:
        return None
    subject = [word for word in words[:at] if word not in _AUXILIARIES]
    if (ending and bool(_object(rest)) != (ending == "_")) or (
        phrase.needs_mover and not _is_mover(subject)
    ):
        return None
    size = len(own) + (ending == "_") + phrase.needs_mover
    return _Clause(words[at - 1] if at else "", subject, rest, size)


def _is_surely_verb(clause: _Clause, phrase: _Phrase, form: Form) -> bool | None:
    """None if the word names no change here, and False if it may or may not."""
    subject = clause.subject
    if clause.previous in _ARTICLES | _PREPOSITIONS - {"to"}:
        return None  # "the opening scene", "with closed eyes"
    if phrase.may_be_state and phrase.needs_mover and form == "ing" and not phrase.tail:
        return None  # "a man sitting"
    has_particle = any(word not in "_$" for word in phrase.tail)
    has_object = bool(set(clause.rest[:1]) & _DETERMINERS)
    follows_mover = _is_mover(subject) and (form == "s" or _is_mover(subject[-1:]))
    if phrase.is_often_noun:  # "a man leaves", but not "a man rakes leaves" or "a bus stop"
        agrees = form != "plain" or _is_plural(clause.previous)
        follows_mover = (_is_mover(subject[-1:]) or clause.previous == "and") and agrees
    if has_particle or has_object or follows_mover or clause.previous in ("being", "gets"):
        return True
    if phrase.is_often_noun:  # "a vase falls", but not "a chess set" or "the autumn leaves"
        is_singular = subject[:1] in (["a"], ["an"]) or subject[-1:] == ["sun"]
        if form == "s" and is_singular and len(subject) <= 3 and not _is_mover(subject[:-1]):
            return True
        return False if form == "ing" and subject else None
    if not subject:
        return None if form in ("plain", "past") else False  # "open road", "opening ceremony"
    if form in ("s", "ing"):
        return True
    agrees = form == "past" or _is_plural(subject[-1])
    return False if agrees and "with" not in subject else None  # not "with her eyes closed"


def _is_plural(word: str) -> bool:
    return word in _PLURALS or (word.endswith("s") and not word.endswith(("ss", "us")))


def _is_only_action(clause: _Clause) -> bool:
    """Footage of "a man talks and then sits down" fits fairly well even if he never sits."""
    others = {*clause.subject, *clause.rest} & _CLAUSE_ENDS - {".", "!", "?"}
    return not others and len(clause.subject) <= _LONGEST_SUBJECT


def _change(query: str, clause: _Clause, phrase: _Phrase, form: Form, is_required: bool) -> Change:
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
    opposite = " ".join(word for word in reverse if word != ".")
    before, after = (side.state.format(**parts) for side in (phrase.opposite, phrase.side))
    shows_subject = "{" in phrase.side.state  # "an empty scene" does not
    views = (query, opposite, after) if shows_subject else (query, opposite, before)
    return Change(query, opposite, before, after, views, is_required)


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
def _forms_of(name: str) -> frozenset[str]:
    every = (_inflected(verb).values() for verb in _words(name))
    return frozenset(word for forms in every for spellings in forms for word in spellings)


@functools.cache
def _words(name: str) -> frozenset[str]:
    return frozenset(_lexicon()[name].split())


@functools.cache
def _lexicon() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("verbs.toml").read_text(encoding="utf-8"))
