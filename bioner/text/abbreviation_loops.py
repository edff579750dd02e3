"""The compiled search for abbreviations. A stretch of text is its start and end in `codes`; -1 means none."""

import itertools

import numpy as np

from bioner.text.characters import (
    IS_ALNUM,
    IS_ALPHA,
    IS_DECIMAL,
    IS_LOWER,
    IS_SPACE,
    IS_TITLE,
    IS_UPPER,
    LOWER_CASE,
    PLAIN_INITIAL,
    TRAITS,
    CharacterTable,
)
from bioner.text.compiling import Codes, IntRows, Ints, compiled, subroutine

_WINDOW, _MOST_IN_BRACKETS, _MOST_IN_INNER_BRACKETS, _LONGEST_SHORT_FORM = 200, 80, 8, 12
_BLANK, _LINE_FEED, _STOP, _COMMA, _SEMICOLON, _COLON, _QUESTION, _EXCLAMATION = map(ord, " \n.,;:?!")
_OPEN, _CLOSE, _OPEN_SQUARE, _CLOSE_SQUARE, _PLUS_MINUS, _DOTTED_I = map(ord, "()[]±İ")
_A, _P, _S, _Z, _CAPITAL_A, _CAPITAL_Z = map(ord, "apszAZ")

_FUNCTION_WORD, _CLAUSE_WORD, _NO_SHORT_FORM = 1, 2, 4
_WORD_LISTS = {
    _FUNCTION_WORD: "a an and as at by for from in of on or the to with",
    _CLAUSE_WORD: "is are was were be been has have had that which than we but",
    _NO_SHORT_FORM: "i.e. e.g. and or not in n p",
}
_LONGEST_LISTED = 5
# Each listed word as a number whose bytes are its letters, and the lists that it is in. They are found by remainder.
_LISTED = [(int.from_bytes(word.encode()), kind) for kind, words in _WORD_LISTS.items() for word in words.split()]
_NUMBERS = {word for word, _ in _LISTED}
_SLOTS = next(size for size in itertools.count(1) if len({word % size for word in _NUMBERS}) == len(_NUMBERS))
_WORDS, _LISTS = np.zeros(_SLOTS, np.int64), np.zeros(_SLOTS, np.int64)
for _word, _kind in _LISTED:
    _WORDS[_word % _SLOTS], _LISTS[_word % _SLOTS] = _word, _LISTS[_word % _SLOTS] | _kind

_SIGN, _NUMERAL, _CAPITAL_NUMERAL = 1, 2, 4
_ASCII_KINDS = np.array(
    [
        _SIGN * (sign in "=<>%") + _NUMERAL * (sign in "ivx") + _CAPITAL_NUMERAL * (sign in "IVX")
        for sign in map(chr, range(128))
    ]
)


@compiled
def find_definitions(codes: Codes, table: CharacterTable, text_starts: Ints, brackets: Ints, found: IntRows) -> int:
    """Fills rows of `found` with the text's index, the short form and the long form. Returns how many."""
    count = text = resume = 0
    for bracket in brackets:
        if bracket < resume:
            continue
        while text_starts[text + 1] <= bracket:
            text += 1
        text_start, text_end = text_starts[text], text_starts[text + 1] - 1
        if bracket == text_start or not table[codes[bracket - 1], TRAITS] & IS_SPACE:
            continue
        start = bracket + (2 if table[codes[bracket + 1], TRAITS] & IS_SPACE else 1)
        end, closer = _bracketed(codes, table, start, text_end)
        if end < 0:
            continue
        resume, before_end = closer, bracket
        while before_end > text_start and table[codes[before_end - 1], TRAITS] & IS_SPACE:
            before_end -= 1
        earliest = max(before_end - _WINDOW, text_start)

        # First as in "heat shock factor (HSF)", then as in "HSF (heat shock factor)".
        for is_short_first in range(2):
            short, short_end, long_end = start, end, before_end
            if is_short_first:
                if codes[closer] in (_COMMA, _SEMICOLON, _COLON) or not _has_blank(codes, start, end):
                    break
                short, short_end, long_end = _short_form_before(codes, table, earliest, before_end), before_end, end
            letters = _letters_of_short_form(codes, table, short, short_end)
            if not letters:  # most brackets hold none
                continue
            clause = start if is_short_first else _clause_start(codes, earliest, long_end)
            limit = _start_of_last_words(codes, table, min(letters + 5, 2 * letters), clause, long_end)
            last, before_last = codes[short_end - 1], codes[short_end - 2]
            is_plural = letters > 2 and last == _S and table[before_last, TRAITS] & IS_UPPER != 0
            long = _by_initials(codes, table, short, short_end - is_plural, limit, long_end)
            if long < 0 and letters > 1:
                long = _by_letters(codes, table, short, short_end, limit, long_end)
            is_placed = long == start if is_short_first else long >= 0
            if is_placed and _is_plausible(codes, table, short, short_end, letters, long, long_end):
                found[count, 0], found[count, 1], found[count, 2] = text, short, short_end
                found[count, 3], found[count, 4] = long, long_end
                count += 1
                break
    return count


@subroutine
def _bracketed(codes: Codes, table: CharacterTable, at: int, text_end: int) -> tuple[int, int]:
    """The end of what stands in brackets, and the sign that ends it: "(HSF)", "(HSF: 5 mg)", "(Ca(2+)-ATPase)"."""
    for _ in range(_MOST_IN_BRACKETS):
        if at >= text_end:
            break
        code = codes[at]
        if code == _OPEN:
            opened, at = at, at + 1
            while codes[at] != _OPEN and codes[at] != _CLOSE and not table[codes[at], TRAITS] & IS_SPACE:
                at += 1
            if codes[at] != _CLOSE or not 1 < at - opened <= _MOST_IN_INNER_BRACKETS + 1:
                break
        elif code in (_CLOSE, _OPEN_SQUARE, _CLOSE_SQUARE, _SEMICOLON, _LINE_FEED) or (
            code == _COMMA and table[codes[at + 1], TRAITS] & IS_SPACE
        ):
            break
        at += 1
        closer = at + 1 if at < text_end and table[codes[at], TRAITS] & IS_SPACE else at
        code = codes[closer]
        if code in (_CLOSE, _CLOSE_SQUARE) or (code in (_COMMA, _SEMICOLON, _COLON) and codes[closer + 1] == _BLANK):
            return at, closer
    return -1, -1


@subroutine
def _clause_start(codes: Codes, start: int, end: int) -> int:
    """After the last line feed, colon, semicolon or end of a sentence."""
    for at in range(end - 1, start - 1, -1):
        code, after = codes[at], at + 1
        if code == _LINE_FEED:
            return after
        if code <= _QUESTION and after < end and codes[after] == _BLANK:
            if code in (_SEMICOLON, _COLON):
                return after + 1
            if code in (_STOP, _QUESTION, _EXCLAMATION):
                while after < end and codes[after] == _BLANK:
                    after += 1
                if after + 1 < end and _CAPITAL_A <= codes[after] <= _CAPITAL_Z and _A <= codes[after + 1] <= _Z:
                    return after
    return start


@subroutine
def _has_blank(codes: Codes, start: int, end: int) -> bool:
    while start < end and codes[start] != _BLANK:
        start += 1
    return start < end


@subroutine
def _short_form_before(codes: Codes, table: CharacterTable, earliest: int, end: int) -> int:
    """The start of the word that ends here. It is `end` for an ordinary word, which goes on in small letters."""
    start, cases, first_case = end, 0, 0
    while start > earliest and codes[start - 1] != _BLANK and codes[start - 1] != _LINE_FEED:
        start -= 1
        cases, first_case = cases | first_case, table[codes[start], TRAITS] & (IS_LOWER | IS_UPPER | IS_TITLE)
    return end if cases == IS_LOWER else start


@subroutine
def _start_of_last_words(codes: Codes, table: CharacterTable, words: int, start: int, end: int) -> int:
    """Or `end`, which leaves no room for a long form, if there is an İ: its lower case is two characters."""
    limit, was_space = start, True
    for at in range(end - 1, start - 1, -1):
        if codes[at] == _DOTTED_I:
            return end
        if words >= 0:
            is_space = table[codes[at], TRAITS] & IS_SPACE != 0
            words -= was_space and not is_space
            limit, was_space = at + 1 if words < 0 else limit, is_space
    return limit


@subroutine
def _letters_of_short_form(codes: Codes, table: CharacterTable, start: int, end: int) -> int:
    """How many letters and digits it has; 0 for what is no short form, such as "n=3", "iv", "5 mg", "2b" or "p 0.1"."""
    if not 0 < end - start <= _LONGEST_SHORT_FORM or not table[codes[start], TRAITS] & IS_ALNUM:
        return 0
    letters = blanks = all_traits = 0
    numeral, digits_end, number_end, lower_case_start = _NUMERAL | _CAPITAL_NUMERAL, start, start, start
    for at in range(start, end):
        code = codes[at]
        traits, kind = table[code, TRAITS], _ASCII_KINDS[code] if code < 128 else 0
        if kind & _SIGN or code == _PLUS_MINUS:
            return 0
        letters += traits & IS_ALNUM != 0
        blanks += code == _BLANK
        all_traits |= traits
        numeral &= kind
        if traits & IS_DECIMAL:
            digits_end += at == digits_end
            if at == number_end or (at == digits_end + 1 and codes[digits_end] == _STOP):
                number_end = at + 1
        lower_case_start = lower_case_start if _A <= code <= _Z else at + 1
    is_amount = digits_end > start and (
        lower_case_start == digits_end or (number_end < end and codes[number_end] == _BLANK)
    )
    is_p_value = end - start > 1 and codes[start] | 32 == _P and codes[start + 1] == _BLANK
    is_word = not all_traits & IS_UPPER and _lists_of(codes, table, start, end) & _NO_SHORT_FORM != 0
    return 0 if blanks > 1 or not all_traits & IS_ALPHA or numeral or is_amount or is_p_value or is_word else letters


@subroutine
def _by_initials(codes: Codes, table: CharacterTable, short: int, short_end: int, limit: int, end: int) -> int:
    """The commonest and surest case: each letter opens a word, and only function words are passed over."""
    letter, word_end = short_end - 1, end
    for at in range(end - 1, limit - 1, -1):
        if not table[codes[at], TRAITS] & IS_ALNUM:
            word_end = at
        elif at == limit or not table[codes[at - 1], TRAITS] & IS_ALNUM:
            while not table[codes[letter], TRAITS] & IS_ALNUM:
                letter -= 1
            wanted, initial = table[codes[letter], LOWER_CASE], table[codes[at], LOWER_CASE]
            is_function_word = _lists_of(codes, table, at, word_end) & _FUNCTION_WORD
            if wanted in (initial, table[codes[at], PLAIN_INITIAL]):
                if letter == short:
                    return -1 if is_function_word else at
                letter -= 1
            elif not is_function_word and (initial != _S or word_end > at + 1):
                break
    return -1


@subroutine
def _by_letters(codes: Codes, table: CharacterTable, short: int, short_end: int, limit: int, end: int) -> int:
    """Each letter from the right, anywhere in a word; the first must open one."""
    letter, word_end = short_end - 1, end
    for at in range(end - 1, limit - 1, -1):
        while not table[codes[letter], TRAITS] & IS_ALNUM:
            letter -= 1
        if codes[at] == _BLANK:
            word_end = at
        elif table[codes[at], LOWER_CASE] == table[codes[letter], LOWER_CASE]:
            opens_word = at == limit or not table[codes[at - 1], TRAITS] & IS_ALNUM
            if letter > short:
                letter -= 1
            elif opens_word and not _lists_of(codes, table, at, word_end) & _FUNCTION_WORD:
                return at
    return -1


@subroutine
def _is_plausible(
    codes: Codes, table: CharacterTable, short: int, short_end: int, letters: int, start: int, end: int
) -> bool:
    """No clause, no copy of the short form, no function word at the end, few words, and balanced brackets."""
    content_words = depth = square_depth = 0
    word, ends_well = start, False
    for at in range(start, end + 1):
        code = codes[at] if at < end else _BLANK
        depth += (code == _OPEN) - (code == _CLOSE)
        square_depth += (code == _OPEN_SQUARE) - (code == _CLOSE_SQUARE)
        if table[code, TRAITS] & IS_SPACE:
            if at > word:
                lists, same = _lists_of(codes, table, word, at), 0
                while word + same < at and short + same < short_end and codes[word + same] == codes[short + same]:
                    same += 1
                if lists & _CLAUSE_WORD or same == at - word == short_end - short:
                    return False
                content_words += not lists & _FUNCTION_WORD
                ends_well = not lists & _FUNCTION_WORD or at - word == 1  # "hepatitis A"
            word = at + 1
    return (
        end - start > short_end - short + 1 and content_words <= letters + 1 and ends_well and not depth | square_depth
    )


@subroutine
def _lists_of(codes: Codes, table: CharacterTable, start: int, end: int) -> int:
    """The lists that hold this word in lower case, one bit each."""
    if end - start > _LONGEST_LISTED:
        return 0
    word = 0
    for at in range(start, end):
        lower = table[codes[at], LOWER_CASE]
        word = word << 8 | (lower if 0 < lower < 255 else 255)
    return _LISTS[word % _SLOTS] if _WORDS[word % _SLOTS] == word else 0
