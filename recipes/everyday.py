"""Everyday feedback in any language, multiplied: joined, made polite and retyped."""

from recipes.composition import Composer
from recipes.feedback_data import written_feedback
from recipes.noise import NoiseAugmenter
from recipes.short_answers import short_answers
from recipes.sources import Labelled, Language, labelled, rated
from recipes.templates import templated_rows


def composed_rows(language: Language[str], code: str, count: int) -> list[Labelled]:
    """About `count` rows made of the written ones, and some more from templates."""
    rows, templated = written_feedback(language), templated_rows(code, round(0.4 * count))
    composer = Composer(rows + templated[: len(rows) // 4], code)
    noise = NoiseAugmenter(rated(rows))
    compositions = {
        composer.joined: 0.34,
        composer.polite: 0.17,
        composer.repunctuated: 0.1,
        composer.passage: 0.03,
        composer.courtesy_alone: 0.02,
        composer.gibberish: 0.01,
    }
    retypings = {
        noise.with_typo: 0.15,
        noise.with_emoji: 0.06,
        noise.emoji_alone: 0.04,
        noise.with_address: 0.02,
    }
    made = [make() for make, share in compositions.items() for _ in range(round(share * count))]
    noisy = [make() for make, share in retypings.items() for _ in range(round(share * count))]
    ratings = short_answers(round(0.06 * count), rows, code)
    return language.reserved.spare([*made, *labelled(noisy), *ratings, *templated])
