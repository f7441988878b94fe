"""Undoes the parser's most frequent error on the sentences of pronoun experiments."""

from dataclasses import replace

from gazecoref.coref.voices import SPEECH_VERBS
from gazecoref.document import Document, Token

_CLAUSE_TAKING = """agree assume believe bet confirm decide deny discover doubt dream expect fear
    feel find figure forget guess have hear help hope imagine know learn let make mean notice
    predict pretend promise prove read realise realize reckon remember report reveal see show
    suppose suspect swear understand watch wish worry be"""
_TAKES_A_CLAUSE = SPEECH_VERBS | frozenset(_CLAUSE_TAKING.split())


def split_false_lists(document: Document) -> Document:
    """Reattach "X thanked Y and Z called him" where "Y and Z" was read as the subject of "called".

    That reading makes "called" a complement of "thanked", which takes none. Only spaCy's scheme is
    touched, in which "and" hangs from the first conjunct: a treebank's parse is taken to be right.
    """
    tokens = list(document.tokens)
    for index, token in enumerate(document.tokens):
        if token.deprel != "conj" or token.head < 0:
            continue
        first = tokens[token.head]
        if not first.deprel.startswith("nsubj") or first.head < index:
            continue
        second_verb = tokens[first.head]
        verb = second_verb.head
        if second_verb.deprel != "ccomp" or not _cannot_govern(tokens, verb, token.head):
            continue
        conjunction = next((i for i in range(token.head, index) if tokens[i].deprel == "cc"), None)
        if conjunction is not None and tokens[conjunction].head == token.head:
            tokens[token.head] = first._replace(head=verb, deprel="dobj")
            tokens[index] = token._replace(head=first.head, deprel=first.deprel)
            tokens[first.head] = second_verb._replace(deprel="conj")
            tokens[conjunction] = tokens[conjunction]._replace(head=verb)
    return replace(document, tokens=tuple(tokens))


def _cannot_govern(tokens: list[Token], verb: int, noun: int) -> bool:
    """Whether the noun's phrase directly follows a verb that takes no clause."""
    if not 0 <= verb < noun or tokens[verb].upos != "VERB" or not tokens[verb].lemma:
        return False
    is_next = all(tokens[index].head == noun for index in range(verb + 1, noun))
    return is_next and tokens[verb].lemma not in _TAKES_A_CLAUSE
