"""Language codes as people type them and as files spell them."""

import re
from collections.abc import Iterable
from functools import cache

from moses_ext.errors import InputError

_TAG = re.compile(r"([a-z]{2,3})((?:-[a-z0-9]{1,8})*)")
# Those in which spreadsheets and translation tools are most often used.
_INTERFACE_LANGUAGES = ("ar", "cs", "de", "en", "es", "fr", "it", "ja", "ko", "nl", "pl", "pt", "ru", "sv", "tr", "zh")


@cache
def language_tag(text: str) -> str | None:
    """`cs_CZ` gives `cs-cz`; `deu` and `German` give `de`; what names no language gives None."""
    typed = text.strip().lower()
    match = _TAG.fullmatch(re.sub("[_@]", "-", typed))
    if match and len(match[1]) == 2:
        return match[0]
    from babel.core import Locale, get_global

    if match:
        language, subtags = match.groups()
        usual_code = get_global("language_aliases").get(language, language)
        return usual_code.split("_")[0] + subtags
    codes = {name.lower(): code for code, name in Locale("en").languages.items()}
    return codes[typed].lower().replace("_", "-") if typed in codes else None


def normalise_language(code: str) -> str:
    """The bare language: `EN` gives `en`, and `zh-CN` gives `zh`."""
    if tag := language_tag(code):
        return tag.split("-")[0]
    raise InputError(f"{code!r} is not a language code. Give one such as en, hi or zh-CN.")


@cache
def language_names(code: str, spoken: tuple[str, ...]) -> frozenset[str]:
    """What a language is called in the languages `spoken` and in some widely used ones, case-folded."""
    from babel import Locale, localedata

    language = normalise_language(code)
    speakers = {*map(normalise_language, spoken), *_INTERFACE_LANGUAGES}
    names = [Locale(speaker).languages.get(language) for speaker in speakers if localedata.exists(speaker)]
    return frozenset(name.casefold() for name in names if name)


def subtag_named(name: str) -> str | None:
    """The region or script that a code or an English name in small letters means: `brazil` gives `br`."""
    return _subtags().get(name)


@cache
def _subtags() -> dict[str, str]:
    from babel import Locale

    english = Locale("en")
    codes = {code.lower(): name.lower() for code, name in (*english.territories.items(), *english.scripts.items())}
    return {code: code for code in codes} | {name: code for code, name in codes.items()}


def has_subtags(code: str) -> bool:
    """Whether a code names a region, a script or another variant."""
    return "-" in (language_tag(code) or "")


def same_language(first: str, second: str) -> bool:
    """Whether two codes name one language, whatever their regions."""
    first_tag, second_tag = language_tag(first), language_tag(second)
    if first_tag is None or second_tag is None:
        return False
    return first_tag.split("-")[0] == second_tag.split("-")[0]


def variant_of(language: str, typed: str | None) -> str:
    """`typed` if there is one, which must be a variant of a model's `language`."""
    if typed and not same_language(typed, language):
        raise InputError(f"The model's language is {language}, and {typed} is no variant of it.")
    return typed or language


def same_code(first: str, second: str) -> bool:
    """Whether two codes differ only in spelling, as `zh_CN` and `ZH-cn` do."""
    return (language_tag(first) or first) == (language_tag(second) or second)


def matching_codes(wanted: str, offered: Iterable[str]) -> list[str]:
    """Those of a file's codes that are exactly `wanted` or, if none is, those of the same language."""
    related = [code for code in dict.fromkeys(offered) if same_language(code, wanted)]
    return [code for code in related if same_code(code, wanted)] or related


def choose_code(wanted: str | None, offered: Iterable[str], what: str) -> str:
    """The one code in `offered` that `wanted` means. `what` names the texts in the error."""
    codes = list({language_tag(code) or code: code for code in offered}.values())
    matching = matching_codes(wanted, codes) if wanted else codes
    if not matching:
        raise InputError(f"{what} are in {', '.join(codes) or 'no language'}, not in {wanted}.")
    if len(matching) > 1:
        raise InputError(f"{what} are in {', '.join(matching)}. Name one of these as the language.")
    return matching[0]
