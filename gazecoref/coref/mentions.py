"""What the words and the parse tell about a span. Nothing here reads a chain."""

from collections.abc import Sequence
from typing import NamedTuple

from gazecoref.coref import lexicon as words
from gazecoref.coref.lexicon import Lexicon
from gazecoref.coref.tree import Tree
from gazecoref.document import Document, Mention, Token
from gazecoref.errors import InputError

_ROLES = {
    "nsubj": "subject",
    "nsubj:pass": "subject",
    "csubj": "subject",
    "expl": "subject",
    "obj": "object",
    "iobj": "indirect",
    "obl": "oblique",
    "obl:agent": "oblique",
    "nmod:poss": "possessor",
    "nmod": "modifier",
    "compound": "compound",
    "amod": "compound",
    "appos": "apposition",
}
_ENTITY_CLASSES = {
    "PERSON": "person",
    "PER": "person",
    "ORG": "group",
    "NORP": "group",
    "GPE": "place",
    "LOC": "place",
    "FAC": "place",
    "DATE": "time",
    "TIME": "time",
    "WORK_OF_ART": "work",
    "LAW": "work",
    "EVENT": "event",
}
_INDEFINITE = {"a", "an", "some", "any", "another", "no", "each", "every", "many", "several", "few"}
_NOUN_TAGS = ("NOUN", "PROPN", "PRON", "NUM")


class Description(NamedTuple):
    """One span. An attribute that cannot be told is `unknown`."""

    head: int  # An index into the document's tokens; of a name, its last word.
    lemma: str  # The head's, in lower case.
    kind: str  # pronoun, name or nominal.
    pronoun: str  # i, we, you, he, she, it, they or this (any demonstrative); else empty.
    reflexive: bool
    person: int
    gender: str  # male, female or neuter.
    number: str  # singular or plural.
    animacy: str  # animate or inanimate.
    noun_class: str  # person, animal, group, place, time, work, event or thing.
    # subject, object, indirect, oblique, possessor, modifier, compound, apposition, predicate or
    # other. A conjunct has the role of its coordination.
    role: str
    definiteness: str  # definite, demonstrative, possessed, indefinite or bare.
    entity_type: str  # The head's `NER=` label without B- or I-; else empty.
    coordinated: bool
    sentence: int


def describe_mentions(
    document: Document,
    spans: Sequence[Mention] | None = None,
    *,
    lexicon: Lexicon | None = None,
    tree: Tree | None = None,
) -> list[Description]:
    """Describe each span of a parsed document; by default, its mentions.

    `lexicon` holds a user's own genders. Pass `tree` if it has been built already.
    """
    spans = document.mentions if spans is None else spans
    if spans and not document.is_parsed:
        raise InputError(f"{document.name}: has no dependency parse. Run `gazecoref prepare`.")
    tree = tree or Tree(document)
    described = [_describe(document.tokens, tree, span, lexicon or {}) for span in spans]
    return _share_among_names(described)


def find_head(tokens: Sequence[Token], tree: Tree, span: Mention) -> int:
    """Return the span's token that depends on none of the others."""
    if span.first == span.last:
        return span.first
    inside = range(span.first, span.last + 1)
    tops = [index for index in inside if tree.heads[index] not in inside]

    # Where the span is no subtree, the head is most often the end of its first run of nouns.
    nouns = [index for index in tops if tokens[index].upos in _NOUN_TAGS]
    for index in nouns:
        modifies = tree.relations[index] in ("nmod:poss", "nummod", "compound")
        if not modifies and index + 1 not in nouns:
            return index
    content = [index for index in tops if tokens[index].upos not in ("PUNCT", "PART", "ADP")]
    return (nouns or content or tops or inside)[-1]


def plain(word: str) -> str:
    """Return a word as the lists hold it: `mr` for `Mr.`."""
    return word.lower().rstrip(".") or word


def _describe(tokens: Sequence[Token], tree: Tree, span: Mention, lexicon: Lexicon) -> Description:
    head = find_head(tokens, tree, span)
    token = tokens[head]
    form, lemma = token.form.lower(), plain(token.lemma or token.form)
    inside = range(span.first, span.last + 1)
    coordinated = any(
        child in inside and tree.dependents(child, "cc") + tree.dependents(head, "cc")
        for child in tree.dependents(head, "conj")
    )
    entity_type = token.ner[2:] if token.ner[:2] in ("B-", "I-") else token.ner.removeprefix("O")
    is_name = token.upos == "PROPN" or token.xpos.startswith("NNP")
    # "US" and "IT" are names, and "a mine" is a noun.
    is_pronoun = not (is_name and token.form.isupper() and len(form) > 1) and not coordinated
    is_pronoun &= token.upos != "NOUN" or (len(inside) == 1 and form != "mine")
    if is_pronoun and (known := words.PRONOUNS.get(form)):
        kind, (pronoun, person, gender, number, animacy) = "pronoun", known
        noun_class = "person" if animacy == "animate" else "unknown"
    elif is_pronoun and form in words.DEMONSTRATIVES and len(inside) <= 2:
        kind, pronoun, person, gender, animacy = "pronoun", "this", 3, "neuter", "inanimate"
        number, noun_class = words.DEMONSTRATIVES[form], "unknown"
    else:
        kind, pronoun, person = "name" if is_name else "nominal", "", 3
        is_plural = token.xpos in ("NNS", "NNPS") or "Number=Plur" in token.feats
        number = "plural" if is_plural or coordinated else "singular"
        if is_name:
            noun_class, gender = _classify_name(tokens, span.first, head, entity_type, lexicon)
        else:
            noun_class, gender = _classify_noun(token, lemma, lexicon)
        if "Gender=Masc" in token.feats or "Gender=Fem" in token.feats:
            noun_class, gender = "person", "male" if "Gender=Masc" in token.feats else "female"
        animacy = {"person": "animate", "animal": "animate", "unknown": "unknown"}.get(
            noun_class, "inanimate"
        )
        if coordinated and gender != "neuter":
            gender = "unknown"
    return Description(
        head=head,
        lemma=lemma,
        kind=kind,
        pronoun=pronoun,
        reflexive=kind == "pronoun" and form.endswith(("self", "selves")),
        person=person,
        gender=gender,
        number=number,
        animacy=animacy,
        noun_class=noun_class,
        role=_role(tree, head),
        definiteness=_definiteness(tokens, tree, span, head, kind),
        entity_type=entity_type,
        coordinated=coordinated,
        sentence=token.sentence,
    )


def _from_entry(gender: str) -> tuple[str, str]:
    """Return the class and the gender that a lexicon's entry stands for."""
    return "thing" if gender == "neuter" else "person", "unknown" if gender == "person" else gender


def _from_class(noun_class: str) -> tuple[str, str]:
    return noun_class, "unknown" if noun_class in ("person", "animal", "unknown") else "neuter"


def _classify_noun(token: Token, lemma: str, lexicon: Lexicon) -> tuple[str, str]:
    if entry := lexicon.get(plain(token.form), lexicon.get(lemma, words.NOUN_GENDERS.get(lemma))):
        return _from_entry(entry)
    if lemma in words.NOUN_CLASSES:
        return _from_class(words.NOUN_CLASSES[lemma])
    if token.upos == "VERB":
        return _from_class("event")
    if token.upos == "NUM" and len(lemma) == 4 and lemma.isdigit():
        return _from_class("time")
    if lemma.endswith(words.PERSON_SUFFIXES) and lemma not in words.NOT_PEOPLE:
        return _from_class("person")
    # Many unlisted nouns with these endings are people: "plumber", "tenant".
    may_be_person = token.upos != "NOUN" or lemma.endswith(("er", "or", "ant", "ee", "an"))
    return _from_class("unknown" if may_be_person else "thing")


def _classify_name(
    tokens: Sequence[Token], first: int, head: int, entity_type: str, lexicon: Lexicon
) -> tuple[str, str]:
    start = head
    while start > first and tokens[start - 1].upos in ("PROPN", "NOUN"):
        start -= 1
    parts = [plain(token.form) for token in tokens[start : head + 1]]
    for part in (" ".join(parts), *parts):
        if part in lexicon:
            return _from_entry(lexicon[part])
    tagged = _ENTITY_CLASSES.get(entity_type, "thing" if entity_type else "unknown")
    has_article = tokens[first].form.lower() == "the"
    last_class = words.NOUN_CLASSES.get(parts[-1], "unknown")
    given = words.first_names().get(parts[0]) if not has_article else None
    if parts[0] in words.NOUN_GENDERS and (len(parts) == 1 or last_class != "place"):
        return _from_entry(words.NOUN_GENDERS[parts[0]])
    if tagged != "person":
        if " ".join(parts) in words.place_names():
            return _from_class("place")
        if last_class not in ("unknown", "person", "animal"):
            return _from_class(last_class)
        # The tagger often takes a lone first name for a firm or a product.
        if tagged in ("place", "time") or (tagged != "unknown" and not given):
            return _from_class(tagged)
    if has_article and parts[-1] in words.NOUN_GENDERS:
        return _from_entry(words.NOUN_GENDERS[parts[-1]])
    titles = [n for n, part in enumerate(parts) if words.NOUN_CLASSES.get(part) == "person"]
    after_title = parts[titles[-1] + 1 :] if titles else []
    if len(after_title) > 1:
        given = words.first_names().get(after_title[0])
    elif titles:
        given = "person"
    if given:
        return _from_entry(given)
    return _from_class("person" if tagged == "person" else "unknown")


def _share_among_names(described: list[Description]) -> list[Description]:
    """Give `Okafor` the gender of `Mrs Okafor`, unless the text also has a `Mr Okafor`."""
    genders: dict[str, set[str]] = {}
    for mention in described:
        if mention.kind == "name" and mention.noun_class == "person" and not mention.coordinated:
            genders.setdefault(mention.lemma, set()).add(mention.gender)
    for index, mention in enumerate(described):
        is_open = mention.kind == "name" and mention.gender == "unknown" and not mention.coordinated
        if is_open and mention.lemma in genders:
            known = genders[mention.lemma] - {"unknown"}
            gender = known.pop() if len(known) == 1 else "unknown"
            described[index] = mention._replace(
                gender=gender, animacy="animate", noun_class="person"
            )
    return described


def _role(tree: Tree, head: int) -> str:
    if tree.dependents(head, "cop"):
        return "predicate"
    if tree.relations[head] == "conj" and tree.heads[head] >= 0:
        head = tree.heads[head]
    return _ROLES.get(tree.relations[head], "other")


def _definiteness(tokens: Sequence[Token], tree: Tree, span: Mention, head: int, kind: str) -> str:
    before = [child for child in tree.children[head] if span.first <= child < head]
    forms = {tokens[i].form.lower() for i in before if tree.relations[i] in ("det", "amod")}
    forms.add(tokens[span.first].form.lower())
    if forms & words.DEMONSTRATIVES.keys():
        return "demonstrative"
    if any(tree.relations[child] == "nmod:poss" for child in before):
        return "possessed"
    if "the" in forms:
        return "definite"
    if forms & _INDEFINITE:
        return "indefinite"
    return "bare" if kind == "nominal" else "definite"
