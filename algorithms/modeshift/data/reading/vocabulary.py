"""What loggers call their columns. Each pattern is for a whole name, in any letter case."""

from modeshift.data.recipe import TimeUnit

UNIT_SPELLINGS: dict[TimeUnit, str] = {
    "ns": r"ns|nanoseconds?",
    "us": r"[uµμ]s|microseconds?",
    "ms": r"ms|msecs?|millis|milliseconds?",
    "s": r"s|secs?|seconds?|sek|sekunden",
    "min": r"mins?|minutes?|minuten",
    "h": r"h|hrs?|hours?|stunden",
    "d": r"d|days?|tage",
    "steps": r"steps?|samples?",
}
TIME_UNIT = "|".join(UNIT_SPELLINGS.values())

_JOIN = r"[ _./,&-]*"
_TIME = (
    r"time|stamp|date|clock|elapsed|epoch|unix|utc|zeit|uhrzeit|stempel|zeitpunkt|t_stamp|datum|temps|heure|horodatage|tiempo|fecha|hora"
    r"|tempo|tijd|tid|aika|czas|время|时间|時間|時刻|日時|日期"
)
_QUALIFIER = r"rel(?:ative)?|abs(?:olute)?|test|run|total|local|log|sim(?:ulation)?|process|system|sample|string|and"
TIME_NAME = (
    rf"_*(?:(?:{_QUALIFIER}){_JOIN})*(?:{_TIME})(?:{_JOIN}(?:{_TIME}|{_QUALIFIER}))*(?:{_JOIN}(?:in )?(?:{TIME_UNIT}))?"
    rf"|(?-i:t|ts|tout)|t[ _/]+(?:{TIME_UNIT})|x_value|secs?|seconds|minutes|hours|days|millis|milliseconds"
)
PLAIN_TIME_NAME = rf"_*(?:{_TIME})(?:{_JOIN}(?:{_TIME}))*(?:{_JOIN}(?:{TIME_UNIT}))?"
"""Unlike "t" or "Run time", such a name is never a signal's."""
COUNTER_NAME = (
    r"_*(?:step|sample|record|row|scan|line|point|seq(?:uence)?)?[ _]?(?:n[or]\.?|num(?:ber)?|index|idx|id|#)?"
    r"|(?-i:k|n|i)|unnamed: 0|__index_level_0__"
)
DATE_PARTS = (
    r"year|yyyy|yr|jahr",
    r"month|mo|monat",
    r"day|dd|tag",
    r"hour|hh|hr|stunde",
    r"min(?:ute)?",
    r"sec(?:ond)?|ss",
)
MILLISECONDS_NAME = r"ms|msec|millitm|milliseconds?"
UNITS_LABEL = r"#? ?(?:(?:eng(?:ineering)?[ ._]*)?units?|uom|einheit(?:en)?|unités?):?"

TAG_NAME = (
    r"_?(?:(?:tag|var(?:iable)?|signal|sensor|channel|point|item|param(?:eter)?|metric|field|node|attribute)"
    r"[ _]?(?:name|id|index|path)?|name|messstelle)"
)
VALUE_NAME = r"_?(?:(?:var|tag|float|real|num(?:eric)?|raw)[ _]?)?(?:value|val|reading|(?:mess)?wert|valeur|valore?)"
QUALITY_NAME = r".*(?:quality|qualität|status|validity|questionable)(?:[ _]?code)?|valid"
GOOD_QUALITY = r"good.*|gut|ok|valid|19[2-9]|2[01]\d"
"""Words, and OPC's codes for good values."""
