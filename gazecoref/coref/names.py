"""First names and place names, from the installed Faker."""

import hashlib
import importlib
from functools import cache
from importlib.metadata import version
from typing import NamedTuple

from gazecoref.errors import warn

# Earlier lists win: Andrea and Jean are read as an English text would have them.
_LOCALES = ("en_US", "en_GB", "en", "en_IN", "es_ES", "fr_FR", "de_DE", "it_IT", "pt_BR")
_MORE_PLACES = (
    "africa america asia britain england europe scotland wales russia korea us usa uk u.s."
)
# The lists that the shipped weights were trained and measured with, and a release that has them.
_DIGEST, _RELEASE = "069ff79011ea401b", "40.83.0"


class Names(NamedTuple):
    """All in lower case."""

    first: dict[str, str]  # `male`, `female`, or `person` if listed as both.
    places: frozenset[str]  # Countries, US states and continents.


@cache
def known_names() -> Names:
    """Return the lists, with a warning if this Faker has other ones than the models learned."""
    from faker.providers.address.en_US import Provider

    places = frozenset(
        map(str.lower, [*Provider.countries, *Provider.states, *_MORE_PLACES.split()])
    )
    first: dict[str, str] = {}
    for locale in reversed(_LOCALES):
        lists = importlib.import_module(f"faker.providers.person.{locale}").Provider
        male, female = set(lists.first_names_male), set(lists.first_names_female)
        for gender, group in (("male", male), ("female", female), ("person", male & female)):
            first.update(dict.fromkeys(map(str.lower, group), gender))
    content = repr((sorted(first.items()), sorted(places))).encode()
    if not hashlib.sha256(content).hexdigest().startswith(_DIGEST):
        warn(
            f"Faker {version('faker')} lists other names than the models were measured with, so a "
            f"few links may differ. Report its version, or run: pip install faker=={_RELEASE}"
        )
    return Names(first, places)
