"""What a cell's text looks like. Each pattern is for a whole cell, and means the same to `re` and to polars."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, TypeAlias

import polars as pl

CellKind: TypeAlias = Literal["empty", "number", "time", "status", "text"]

_WHOLE = r"\d+(?:[.,'’ \u00a0\u202f]\d{3})*|\d\d?(?:,\d\d)+,\d{3}"
NUMBER = rf"(?:[-+−(] *)?(?:(?:{_WHOLE})(?:[.,]\d*)?|[.,]\d+)(?:[ed][-+−]?\d+)?[-)]?"
OTHER_MONTHS = {
    "Jan": "januar|janv|ene|gen", "Feb": "februar|févr?|fev", "Mar": "märz?|mrz|mars|mrt", "Apr": "avr|abr",
    "May": "mai|mei|mag|maj", "Jun": "jun[io]|juin|giu", "Jul": "jul[io]|juil|lug", "Aug": "août|ago",
    "Sep": "sept?|set", "Oct": "okt|oktober|ott|out", "Dec": "dez|dezember|déc|dic",
}  # fmt: skip
MONTH = rf"(?:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*|{'|'.join(OTHER_MONTHS.values())})"
WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
MORNING, AFTERNOON = "上午|午前|오전", "下午|午後|오후"
_HALF_FIRST = rf"(?:(?:{MORNING}|{AFTERNOON}) ?)?"
TIME_OF_DAY = rf"{_HALF_FIRST}\d+(?::\d\d?|h\d\d)(?::\d\d?)?(?:[.,:]\d+)?(?:\s*[ap]\.?m\.?)?"
DATE = (
    rf"(?:{WEEKDAY},? )?(?:\d{{4}}[-/.年]\s?\d\d?[-/.月]\s?\d\d?|\d\d?[-/.]\s?\d\d?[-/.]\s?(?:\d{{4}}|\d\d)"
    rf"|\d{{1,4}}[-/. ]*{MONTH}[-/., ]*\d{{1,4}}|{MONTH}[-/. ]+\d\d?[-/, ]+\d{{2,4}}|\d{{4}}-\d\d$|\d{{8}}[t_ -]\d+)"
)
_DIGITS_OF_TIME = _HALF_FIRST + r"\d\d?(?:[:._h-]?\d\d?){0,2}(?:[.,:_-]\d+)?(?:\s*[ap]\.? ?m\.?)?"
_ZONE = r"(?: ?[a-z]{1,4})?(?: ?[-+]\d\d?(?::?\d\d)?)?"
STAMP = rf"(?:l?dt#|{TIME_OF_DAY},? )?{DATE}(?:[-t_:,. 日]+{_DIGITS_OF_TIME}{_ZONE}(?: \d{{4}})?|[.日])?"
COMPACT_DATE = r"(?:19|20)\d\d[01]\d[0-3]\d(?:\d{4}|\d{6})?"
DURATION = r"(?:(?:\d+ ?d(?:ays?)?,? |\d+\.)\d+:\d\d:\d\d(?:\.\d+)?|(?:\d+(?:\.\d+)? ?(?:d|h|min|m|s) *){2,4})"
STATUS = (
    r"[-_*?#.–—/ ]+|[-+]?(?:nan|inf(?:inity)?|1\.#[a-z]+\d*)|n[./]?a\.?|<na>|nat|null|nil|none|#[a-z/0!?_]+"
    r"|(?:bad|err(?:or)?|fail(?:ed|ure)?|fault|invalid|uncertain|missing|comm)(?:[ _:(-].*)?"
    r"|(?-i:(?:Bad|Uncertain)[A-Z].*)|unavailable"
    r"|[a-z/]+[ _](?:fail(?:ed|ure)?|error|fault|timeout)|timeout|no[ _](?:data|value|result|sample|good data)"
    r"|not[ _]connect(?:ed)?|(?:over|under|out of)[ _]?(?:range|flow|load|serv(?:ice)?)|[-+]*(?:over|under)|burnout"
    r"|scan[ _]off|pt[ _]created|shutdown|configure|intf[ _]shut|(?:arc[ _])?off-?line|unit[ _]down|\[-\d+\].*"
)
SUMMARY = (
    r"(?:grand )?(?:totals?|sum|summe|gesamt|average|avg|mean|mittelwert|median|min(?:imum)?|max(?:imum)?|count"
    r"|std|st(?:d|andard)?\.? ?dev(?:iation)?)\.?:?"
)
SWITCHES = dict.fromkeys(("true", "on", "wahr", "vrai", "verdadero", "vero", "waar"), 1.0)
SWITCHES |= dict.fromkeys(("false", "off", "falsch", "faux", "falso", "onwaar"), 0.0)

_KINDS: dict[CellKind, str] = {
    "empty": "",
    "number": "|".join([NUMBER, *SWITCHES, rf"{NUMBER} ?(?:%|°[cf]?)"]),
    "time": f"{TIME_OF_DAY}|{STAMP}|{DURATION}",
    "status": STATUS,
}
_PATTERNS = {kind: re.compile(pattern, re.IGNORECASE) for kind, pattern in _KINDS.items()}
_LONGEST_MATCH = 80


@lru_cache(4096)
def kind_of(cell: str) -> CellKind:
    if len(cell) > _LONGEST_MATCH:
        return "text"
    cell = unicodedata.normalize("NFKC", cell)
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.fullmatch(cell)), "text")


def matches(text: pl.Series, pattern: str) -> pl.Series:
    return text.str.contains(f"(?i)^(?:{pattern})$")


def fits(text: str, pattern: str) -> bool:
    return len(text) <= _LONGEST_MATCH and re.fullmatch(pattern, text, re.IGNORECASE) is not None
