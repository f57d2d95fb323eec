"""Conversion of numerals to English and Chinese words."""

import re

_FRACTION = re.compile(r"(?<![\d/])([1-9])[/⁄](10|[2-9])(?![\d/])")
_RANGE = re.compile(r"(?<![\d-])([1-9]\d?)[-–~]([1-9]\d{0,2})(?![\d.:-]\d|\d)")
_AMOUNT = r"[-−]?[$£€¥]?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:(?:\.\d+)+|:\d\d(?!\d))?"
NUMBER_PATTERN = (
    rf"(?:{_FRACTION.pattern}|{_RANGE.pattern}(?!%)|{_AMOUNT}(?:%|(?i:st|nd|rd|th|s)\b)?)"
)

_ONES = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_POWERS = {10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
_ORDINALS = {
    **{"one": "first", "two": "second", "three": "third", "five": "fifth"},
    **{"eight": "eighth", "nine": "ninth", "twelve": "twelfth"},
}
_CURRENCY_NAMES = {"$": "dollar", "£": "pound", "€": "euro", "¥": "yuan"}

_CHINESE_DIGITS = "零一二三四五六七八九"
_CHINESE_POWERS = {10**8: "亿", 10**4: "万", 1000: "千", 100: "百", 10: "十"}
_CHINESE_CURRENCY_NAMES = {"$": "美元", "£": "英镑", "€": "欧元", "¥": "元"}
_COUNTED_WITH_LIANG = tuple("个個位只隻本张張条條件次天年岁歲种種杯块塊点點周名家人份遍千万萬亿億")

_MAX_CARDINAL_DIGITS, _MIN_TELEPHONE_DIGITS = 12, 7


def verbalize_english_number(numeral: str) -> list[str]:
    """Return the readings of a match of `NUMBER_PATTERN`, the most likely first."""
    if fraction := _FRACTION.fullmatch(numeral):
        return [_verbalize_fraction(*map(int, fraction.groups())), _verbalize_pair(fraction, " ")]
    if span := _RANGE.fullmatch(numeral):
        return [_verbalize_pair(span, " to "), _verbalize_pair(span, " ")]
    sign, currency, whole, separator, decimal_part, suffix = _split_numeral(numeral)
    if separator == ":":
        hours = _verbalize_cardinal(int(whole[-2:] or 0))
        readings = [f"{hours} {_verbalize_two_digits(int(decimal_part), 'o’clock')}"]
    elif currency and len(decimal_part) == 2:
        amount, cents = _list_integer_readings(whole or "0")[0], int(decimal_part)
        readings = [f"{amount} {_get_currency_name(currency, whole)} {_verbalize_cardinal(cents)}"]
    else:
        readings = _list_integer_readings(whole) if whole else [""]
        if numeral.isdigit() and len(numeral) >= _MIN_TELEPHONE_DIGITS and numeral[-4:] != "0000":
            readings.insert(0, readings.pop(-1 - _is_code(whole)))
        if re.fullmatch(r"(1[1-9]|20)\d\ds?", numeral) and not 2000 <= int(whole) < 2010:
            century = _verbalize_cardinal(int(whole[:2]))
            readings.insert(0, f"{century} {_verbalize_two_digits(int(whole[2:]), 'hundred')}")
        decimals = " ".join(
            "point" if digit == "." else _ONES[int(digit)] for digit in separator + decimal_part
        )
        readings = [
            " ".join(
                f"{reading} {decimals} {_get_currency_name(currency, whole + decimal_part)}".split()
            )
            for reading in readings
        ]
    return [("minus " if sign else "") + _apply_suffix(reading, suffix) for reading in readings]


def verbalize_chinese_number(numeral: str, following: str) -> str:
    """Return `numeral` in characters. The `following` text distinguishes a year from a count."""
    if fraction := _FRACTION.fullmatch(numeral):
        return "分之".join(map(_verbalize_chinese_integer, reversed(fraction.groups())))
    if span := _RANGE.fullmatch(numeral):
        return "到".join(verbalize_chinese_number(end, following) for end in span.groups())
    sign, currency, whole, separator, decimal_part, suffix = _split_numeral(numeral)
    if re.fullmatch(r"1[3-9]\d{9}", numeral):
        words = _verbalize_chinese_digits(whole).replace("一", "幺")  # A telephone number.
    elif _is_code(whole) or (re.fullmatch(r"\d{4}", numeral) and following.startswith("年")):
        words = _verbalize_chinese_digits(whole)
    elif (
        whole == "2"
        and separator != "."
        and (separator or following.startswith(_COUNTED_WITH_LIANG))
    ):
        words = "两"
    else:
        words = _verbalize_chinese_integer(whole)
    if separator == ":":
        words += "点" + (
            "零" * (int(decimal_part) < 10) + _verbalize_chinese_integer(decimal_part) + "分"
        ) * (int(decimal_part) > 0)
    else:
        words += _verbalize_chinese_digits(separator + decimal_part)
    return (
        "负" * bool(sign)
        + "百分之" * (suffix == "%")
        + words
        + _CHINESE_CURRENCY_NAMES.get(currency, "")
    )


def _split_numeral(numeral: str) -> tuple[str, ...]:
    parts = re.split(r"^([-−]?)([$£€¥]?)(\d*)([.:]?)([\d.]*)", numeral.replace(",", ""))
    return tuple(parts[1:])


def _is_code(digits: str) -> bool:
    return len(digits) > _MAX_CARDINAL_DIGITS or (len(digits) > 2 and int(digits[0]) == 0)


def _list_integer_readings(digits: str) -> list[str]:
    digit_names = " ".join(_ONES[int(digit)] for digit in digits)
    if _is_code(digits):
        return [digit_names, digit_names.replace("zero", "oh")]
    words = _verbalize_cardinal(int(digits))
    with_and = re.sub(r"hundred (?!thousand|.illion)", "hundred and ", words)
    return [words, with_and, digit_names] if len(digits) > 2 else [words]


def _verbalize_cardinal(number: int) -> str:
    if number < 20:
        return _ONES[number]
    if number < 100:
        head, rest = _TENS[number // 10 - 2], number % 10
    else:
        power = next(power for power in _POWERS if power <= number)
        head, rest = f"{_verbalize_cardinal(number // power)} {_POWERS[power]}", number % power
    return f"{head} {_verbalize_cardinal(rest)}" if rest else head


def _verbalize_pair(numbers: re.Match[str], separator: str) -> str:
    return separator.join(_verbalize_cardinal(int(number)) for number in numbers.groups())


def _verbalize_fraction(count: int, parts: int) -> str:
    name = {2: "half", 4: "quarter"}.get(parts) or _apply_suffix(_verbalize_cardinal(parts), "th")
    return (
        f"{_verbalize_cardinal(count)} {name.replace('half', 'halve') + 's' if count > 1 else name}"
    )


def _verbalize_two_digits(number: int, for_zero: str) -> str:
    return "oh " * (number < 10) + _verbalize_cardinal(number) if number else for_zero


def _get_currency_name(sign: str, digits: str) -> str:
    return _CURRENCY_NAMES.get(sign, "") + "s" * (sign not in ("", "¥") and digits != "1")


def _apply_suffix(words: str, suffix: str) -> str:
    if suffix in ("", "%"):
        return words + " percent" * bool(suffix)
    head, _, last = words.rpartition(" ")
    stem = re.sub("y$", "ie", last)
    return f"{head} {stem + 's' if suffix == 's' else _ORDINALS.get(last, stem + 'th')}".strip()


def _verbalize_chinese_digits(digits: str) -> str:
    return "".join("点" if digit == "." else _CHINESE_DIGITS[int(digit)] for digit in digits)


def _verbalize_chinese_integer(digits: str) -> str:
    words = _verbalize_chinese_cardinal(int(digits or 0))
    return re.sub("^二(?=[千万亿])", "两", re.sub("^一十", "十", words))


def _verbalize_chinese_cardinal(number: int) -> str:
    if number < 10:
        return _CHINESE_DIGITS[number]
    unit = next(unit for unit in _CHINESE_POWERS if unit <= number)
    count, rest = divmod(number, unit)
    tail = "零" * (rest * 10 < unit) + _verbalize_chinese_cardinal(rest) if rest else ""
    return _verbalize_chinese_cardinal(count) + _CHINESE_POWERS[unit] + tail
