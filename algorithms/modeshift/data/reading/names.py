"""Column names and their units."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from modeshift.data.reading.cells import fits, kind_of
from modeshift.data.reading.table import Column
from modeshift.data.reading.vocabulary import TIME_UNIT

_PREFIXED = r"[pnuµμmcdhkMG]?(?:[msgltLAVWJNKFHST]|Pa|bar[ag]?|Hz|Wh|Ah|VAr?|var|mol|Ohm|ohm|Ω|Nm|Sm|rad|cal|Gy|Sv)"
_WORDS = (
    r"(?i:deg(?:rees?)?[ _]?[cfk]?|celsius|fahrenheit|kelvin|percent|pct|ppm[vw]?|ppb|ph|rpm"
    r"|psi[agd]?|atm|torr|kpa[ag]?|(?:mm|in)(?:hg|h2o|wc)"
    r"|(?:milli|micro)?sec(?:ond)?s?|msec|min(?:ute)?s?|h|hrs?|hours?|d|days?|in|ft|lbs?|lbf|gal|gpm"
    r"|lpm|slpm|sccm|s?cfm|tph|bbl|bpd|btu|hp|db[am]?|ntu|cp|cst|brix|rh|volts?|amps?|watts?|newtons?|met(?:er|re)s?"
    r"|lit(?:er|re)s?|tons?|tonnes?|counts?|lux|mph|v[ad]c|kw|kwh|bar|kg|a\.?u\.?)"
)
_FACTOR = rf"(?:{_PREFIXED}|{_WORDS}|C|1)(?:\^?-?\d|[²³]|\([ag]\))?"
UNIT = re.compile(rf"(?!1$){_FACTOR}(?:[/*·. ]{_FACTOR}){{0,4}}|[^:]{{0,8}}[°º℃%‰][^:]{{0,8}}|\w{{1,8}}/{_FACTOR}|-")
# Single letters are left out: `Tank_A` is not in amperes.
_SUFFIX = re.compile(r".+[_ ](deg[CF]|°[CF]|%|[kM]Pa|m?bar|psi[ag]?|rpm|[kM]Wh?|m[AV]|k?Hz|ppm)")
_BRACKETED = re.compile(r"(.*\S)\s*(?:\[([^\[\]]*)\]|\(((?:[^()]|\([^()]*\))*)\))")
_WIDE_BRACKETS = str.maketrans("（）［］", "()[]")
TIME_PATTERN = r".*(?:yy|jj|hh|mm:ss|dd.mm|mm.dd).*"


def looks_like_unit(cell: str) -> bool:
    return bool(UNIT.fullmatch(cell)) or fits(cell, r"\[.*\]|\(.*\)")


def name_columns(columns: Sequence[Column], headings: Sequence[str], units: Sequence[str] = ()) -> list[Column]:
    """Give each column a unique name, and a unit from `units` or from its heading."""
    headings = [unescape(" ".join(unicodedata.normalize("NFC", heading).split())) for heading in headings]
    parts = [_split(heading, unit) for heading, unit in zip(headings, units or [""] * len(headings), strict=True)]
    titles = Counter(title for title, _ in parts)
    taken: set[str] = set()
    named = []
    for position, (column, heading, (title, unit)) in enumerate(zip(columns, headings, parts, strict=True), 1):
        name = stem = (title if titles[title] == 1 else heading) or f"column {position}"
        copy = 1
        while name in taken:
            name = f"{stem} ({(copy := copy + 1)})"
        taken.add(name)
        named.append(replace(column, name=name, title=title, unit=unit or column.unit))
    return named


def unescape(text: str) -> str:
    """Remove the apostrophe that keeps a spreadsheet from taking text for a formula."""
    return re.sub(r"^'(?=[=+\-@])", "", text)


def _split(heading: str, stated: str) -> tuple[str, str | None]:
    """The name and the unit. `stated` is the column's cell in a row of units."""
    stated = stated[1:-1].strip() if fits(stated, r"\[.*\]|\(.*\)") else stated
    stated = "" if kind_of(stated) in ("number", "status") and stated != "1" else stated
    title, unit = heading, ""
    plain = re.sub(r" \(LGR S/N.*", "", heading[:200].translate(_WIDE_BRACKETS))  # A HOBO logger's serial numbers.
    if found := _BRACKETED.fullmatch(plain):
        inside = (found[2] or found[3] or "").strip()
        is_unit = (
            UNIT.fullmatch(inside)
            or fits(inside, rf"{TIME_PATTERN}|(?:{TIME_UNIT})\.?")
            or (found[2] is not None and not inside.isdigit())
        )
        # With a unit of its own, "Pressure (A)" is a name.
        if inside == stated or (is_unit and (not stated or len(inside) > 1)):
            title, unit = found[1].rstrip(" /"), inside
    elif (found := re.fullmatch(r"(.*\S)(?: /|,) (\S{2,}|%)", plain)) and UNIT.fullmatch(found[2]):
        title, unit = found[1], found[2]
    elif found := _SUFFIX.fullmatch(plain):
        unit = found[1]
    unit = stated if UNIT.fullmatch(stated) or not unit else unit
    return title, unit if unit.strip("-") else None
