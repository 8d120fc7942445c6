"""What loggers call their columns. Each pattern is for a whole name, in any letter case."""

from modeshift.data.recipe import TimeUnit

UNIT_SPELLINGS: dict[TimeUnit, str] = {
    "ns": r"ns|nanoseconds?",
    "us": r"[uµμ]s|microseconds?",
    "ms": r"ms|msecs?|millis|milliseconds?",
    "s": r"s|secs?|seconds?|sek|sekunden|secondes|segundos|secondi|秒",
    "min": r"mins?|minutes?|minuten|minutos|minuti|分",
    "h": r"h|hrs?|hours?|stunden|heures|horas",
    "d": r"d|days?|tage|jours|d[ií]as",
    "steps": r"steps?|samples?",
}
TIME_UNIT = "|".join(UNIT_SPELLINGS.values())
ODD_TIME_UNIT = rf".*(?:\d ?(?:{TIME_UNIT})|\b(?:weeks?|months?|years?))\W*"
"""Such as "Time (10 ms)": a unit is stated, so seconds would be a wrong guess."""

_JOIN = r"[ _./,&-]*"
_TIME = (
    r"time|stamp|date|clock|elapsed|epoch|unix|utc|zeit|uhrzeit|stempel|zeitpunkt|t_stamp|datum|temps|heure|horodatage|tiempo|fecha|hora"
    r"|tempo|tijd|tid|aika|czas|время|时间|時間|時刻|日時|日期|日付|시간|시각|일시"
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
DAY_OF_YEAR = r"doy|day[ _]?of[ _]?year|julian[ _]?day"
MILLISECONDS_NAME = r"ms|msec|millitm|milliseconds?"
UNITS_LABEL = r"#? ?(?:(?:eng(?:ineering)?[ ._]*)?units?|uom|einheit(?:en)?|unités?):?"

TAG_NAME = (
    r"_?(?:(?:tag|var(?:iable)?|signal|sensor|channel|point|item|param(?:eter)?|metric|field|node|attribute)"
    r"[ _]?(?:name|id|index|path)?|name|messstelle)"
)
SOURCE_NAME = r"(?:site|plant|line|device|asset|equipment|machine|host|station|location|sensor)(?:[ _]?(?:id|name))?"
VALUE_NAME = r"_?(?:(?:var|tag|float|real|num(?:eric)?|raw)[ _]?)?(?:value|val|reading|(?:mess)?wert|valeur|valore?)"
TYPED_VALUE_NAME = r"(?:int(?:eger)?|float|double|real|num(?:eric)?|bool(?:ean)?|string|text)[ _]?val(?:ue)?"
FLAGS = {r"valid(?:ity)?|(?:is[ _]?)?good": "1|true", r"(?:is[ _]?)?questionable": "0|false", "confidence": r"[1-9]\d*"}
"""Beside a column of values, these say by their names which of their own cells mark a good one."""
STATUS_BESIDE = r"sts_\d+"
"""FactoryTalk's status of the signal before it: empty if that is good."""
QUALITY_NAME = rf".*(?:quality|qualität|status|validity|questionable|dataintegrity)(?:[ _]?code)?|valid|{STATUS_BESIDE}"
GOOD_QUALITY = r"good.*|gut|ok|valid|19[2-9]|2[01]\d"
"""Words, and OPC's codes for good values."""
PROCESS_STATE = r"normal|high|low|hi(?:hi)?|lo(?:lo)?|alarm|warning|run(?:ning)?|stop(?:ped)?|idle"
"""In a status column, these describe the plant and not the measurement."""
BAD_CODES = r"\d\d?"
"""OPC's codes for bad and uncertain values."""
