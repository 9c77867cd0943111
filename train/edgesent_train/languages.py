"""The languages of a user's file: which shipped model to start from, and which rows it suits."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from edgesent import modelfile
from edgesent.examples import Examples
from edgesent.languages import MAX_CHARACTERS, UNDETERMINED, identify
from edgesent.tokenizer import split_words

# "Super" and "Top service" could be in several languages, so such rows are never left out.
_MIN_WORDS = 4
# A rarer language is mostly the identifier's mistake.
_MIN_SHARE = 0.05


@dataclass(frozen=True)
class LanguageChoice:
    shipped: str | None
    """The name of the model to start from. None if no shipped model has the language."""
    languages: list[str]
    """Those that the new model is for, the commonest first."""
    left_out: dict[str, int]
    """The number of rows in each language that it is not for."""
    notes: list[str]
    """Sentences that tell the user what was done."""

    def kept_rows(self, rows: Examples) -> Examples:
        if not self.left_out:
            return rows
        languages = enumerate(map(_language, rows.texts))
        return rows.select([at for at, language in languages if language not in self.left_out])


def count_languages(texts: Sequence[str]) -> Counter[str]:
    counts = Counter(filter(None, map(_language, texts)))
    if 2 * counts.total() < len(texts):  # a file of short answers is judged in runs of them
        runs = (" ".join(texts[at : at + 10]) for at in range(0, len(texts), 10))
        main = Counter(filter(None, map(identify, runs))).most_common(1)
        counts[main[0][0] if main else UNDETERMINED] += len(texts) - counts.total()
    return counts


def shipped_model_for(counts: Counter[str], wanted: str | None = None) -> str | None:
    """The one that serves the most rows, unless `wanted` names one that serves any."""
    served, rows = _served_by(), Counter[str | None]()
    for language, count in counts.items():
        rows[served.get(language)] += count
    wanted = served.get(wanted or "", wanted)
    return wanted if wanted and rows[wanted] else rows.most_common(1)[0][0]


def choose_languages(
    counts: Counter[str], shipped: str | None, keeps_all: bool, is_few: bool
) -> LanguageChoice:
    """A few rows cannot teach a language's sentiment, but `keeps_all` suits labels of topics.

    If the rows are few, as corrections are, even one in a shipped language counts.
    """
    served = _served_by()
    present = {
        code: count
        for code, count in counts.most_common()
        if count >= _MIN_SHARE * counts.total() or (is_few and code in served)
    }
    suited = [code for code, _ in counts.most_common() if served.get(code) == shipped]
    own = [code for code in suited if code in present] or suited[:1]
    others = {code: count for code, count in present.items() if code not in own}
    notes = [_note(code, count, served.get(code), keeps_all) for code, count in others.items()]
    if keeps_all:
        return LanguageChoice(shipped, [*own, *others], {}, notes)
    return LanguageChoice(shipped, own, others, notes)


def listed_languages(codes: Iterable[str]) -> str:
    *others, last = codes
    return " and ".join(filter(None, [", ".join(others), last]))


def _note(language: str, rows: int, shipped: str | None, is_kept: bool) -> str:
    found = f"{rows:,} of your rows {'is' if rows == 1 else 'are'} in the language {language}"
    if is_kept:
        return f"{found}. The model learns that language from your rows alone."
    remedy = (
        f"build again with --from {language} and another --out"
        if shipped
        else "put a few thousand such rows in a file of their own"
    )
    return f"{found}, which this model is not for and did not learn. For that language, {remedy}."


def _language(text: str) -> str | None:
    words = sum(map(str.isalpha, split_words(text[:MAX_CHARACTERS])))
    return identify(text) if words >= _MIN_WORDS else None


def _served_by() -> dict[str, str]:
    files = modelfile.read_by_language([modelfile.AUTO])
    return {language: file.path.stem for language, file in files.items()}
