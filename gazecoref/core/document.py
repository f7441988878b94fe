"""A text with its parse, its mentions and, where known, its chains."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from html import escape
from itertools import pairwise
from numbers import Integral
from typing import NamedTuple

from gazecoref._util.wording import counted
from gazecoref.errors import InputError

MAX_MENTIONS = 20_000
MAX_NESTING = 50
MAX_TOKENS = 500_000
# Metadata that describes the chains, and is wrong of any others.
CHAIN_METADATA = ("coreference", "salientEntities")
_SHOWN_TOKENS = 1000
_GOLDEN_ANGLE = 137.5  # As a step in hue, it keeps neighbouring chains' colours far apart.


class Token(NamedTuple):
    """One token of a document. Text that is not known is empty.

    Parameters
    ----------
    form : str
        The word or punctuation mark.
    sentence, paragraph : int
        Their numbers in the document, from 0.
    space_after : bool
        Whether a space follows.
    lemma, upos, xpos, feats : str
        As in CoNLL-U, where `feats` looks like `Case=Acc|Number=Sing`.
    head : int
        An index into the document's tokens, or -1 for a root or without a parse.
    deprel : str
        The relation to the head, as a UD or a spaCy label.
    ner : str
        The named entity in BIO notation, as `B-PERSON`.
    speaker : str
        Who says it.
    surface : str or None
        What readers see, where that is not `form` (`du` for `de le`).
    starts_line : bool
        Whether a page begins a new line here, as for a turn or a list item.

    Examples
    --------
    >>> gazecoref.Token("She", upos="PRON").shown
    'She'
    """

    form: str
    sentence: int = 0
    space_after: bool = True
    lemma: str = ""
    upos: str = ""
    xpos: str = ""
    feats: str = ""
    head: int = -1
    deprel: str = ""
    ner: str = ""
    speaker: str = ""
    paragraph: int = 0
    surface: str | None = None
    starts_line: bool = False

    @property
    def shown(self) -> str:
        """What readers see."""
        return self.form if self.surface is None else self.surface


class Mention(NamedTuple):
    """A span of tokens that refers to something.

    Parameters
    ----------
    first, last : int
        Indices into the document's tokens, from 0. Both are included.

    Examples
    --------
    >>> text = gazecoref.document_from_text("Mara lost her keys.")
    >>> text.span_text(gazecoref.Mention(2, 3))
    'her keys'
    """

    first: int
    last: int


def mention_order(mention: Mention) -> tuple[int, int]:
    """Sort key that numbers mentions: by first token, the longer first."""
    return mention.first, -mention.last


def refuse_repeated_names(
    names: Sequence[str], what: str = "documents", *, files: Sequence[object] = ()
) -> None:
    """Stop if two of `what` share a name. `files` has each one's file, or None, for the message."""
    for name, copies in Counter(names).items():
        if copies > 1:
            own = {str(file) for at, file in enumerate(files) if file and names[at] == name}
            place = f"{', '.join(sorted(own))}: " if own else ""
            raise InputError(f"{place}{copies} {what} are named {name!r}. Rename all but one.")


def number_chains(ids: Iterable[Hashable]) -> tuple[int, ...]:
    """Number chain ids from 1 in order of appearance."""
    numbers: dict[Hashable, int] = {}
    return tuple(numbers.setdefault(chain, len(numbers) + 1) for chain in ids)


def continuations(spans: Iterable[tuple[int, int]]) -> set[int]:
    """Return the tokens that follow the first of some span. Spans come in order of their starts."""
    inside: set[int] = set()
    reached = 0
    for first, last in spans:
        if last > reached:
            inside.update(range(max(first, reached) + 1, last + 1))
            reached = last
    return inside


class ConlluLines(NamedTuple):
    """The CoNLL-U lines that a document was read from, so that writing it loses nothing."""

    text: str
    entity_fields: str  # The file's `global.Entity`.
    # The mentions and chains that the lines' entity annotation describes; None once replaced.
    coreference: tuple[tuple[Mention, ...], tuple[int, ...] | None] | None


@dataclass(frozen=True, repr=False)
class Document:
    """A text. Mention number `n` is `mentions[n - 1]`, and its chain is `chains[n - 1]`.

    `read_documents` and `document_from_text` make documents. A notebook shows one with its chains
    in colour.

    Parameters
    ----------
    name : str
        What recordings and tables call the text.
    tokens : sequence of Token
        Its words and punctuation marks.
    mentions : sequence of Mention
        Distinct spans, sorted by their first token and then with the longer first.
    chains : sequence of int, or None
        A number for each mention, which is equal for those that corefer. None where the text
        marks mentions but not which of them corefer.
    metadata : mapping of str to str
        Notes such as the genre or the language.
    sentences_guessed : bool
        True where the format marks no sentences, so that a parser may place them anew.
    origin : optional
        The CoNLL-U lines that the text was read from. Only the reader sets it.

    Examples
    --------
    >>> tokens = [gazecoref.Token(word) for word in "Mara lost her keys".split()]
    >>> mentions = [gazecoref.Mention(0, 0), gazecoref.Mention(2, 2)]
    >>> gazecoref.Document("keys", tokens, mentions, chains=[1, 1])
    <Document 'keys': 4 tokens, 2 mentions, 1 chain>
    """

    name: str
    tokens: tuple[Token, ...]
    mentions: tuple[Mention, ...] = ()
    chains: tuple[int, ...] | None = None
    metadata: Mapping[str, str] = field(default_factory=dict, compare=False)
    sentences_guessed: bool = field(default=False, compare=False)
    origin: ConlluLines | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        # Lists and plain pairs are welcome, but a document must not change once it is checked.
        object.__setattr__(self, "tokens", tuple(self.tokens))
        self._check_tokens()
        object.__setattr__(self, "mentions", tuple(map(self._checked_mention, self.mentions)))
        self._check_mention_order()
        if self.chains is not None:
            object.__setattr__(self, "chains", self._checked_chains(tuple(self.chains)))

    def _check_tokens(self) -> None:
        length = len(self.tokens)
        for index, token in enumerate(self.tokens):
            if not isinstance(token, Token):
                raise self._error(
                    f"tokens[{index}] is {token!r:.40}. Give each as a Token, or make the "
                    "document with `document_from_text`"
                )
            if not -1 <= token.head < length:
                raise self._error(
                    f"tokens[{index}] has the head {token.head}, but there are {length} tokens. "
                    "Count from 0 across the document, and give a root -1"
                )

    def _checked_mention(self, span: Sequence[int]) -> Mention:
        if isinstance(span, Mention):  # As all readers give it, so it need not be made again.
            first, last = span
            if type(first) is type(last) is int and 0 <= first <= last < len(self.tokens):
                return span
        match span:
            case [int() | Integral() as first, int() | Integral() as last]:
                if 0 <= first <= last < len(self.tokens):
                    return Mention(int(first), int(last))
        raise self._error(
            f"{span!r:.60} is no span of its {counted(len(self.tokens), 'token')}. Give a "
            "mention's first token and then its last, counted from 0"
        )

    def _check_mention_order(self) -> None:
        for earlier, later in pairwise(self.mentions):
            if earlier.first < later.first:
                continue
            if earlier == later:
                raise self._error(f"{later} is there twice. Keep one")
            if mention_order(earlier) > mention_order(later):
                raise self._error(
                    f"{earlier} comes before {later}. Sort the mentions, and their chains with "
                    "them, by the first token and then with the longer first"
                )

    def _checked_chains(self, chains: tuple[int, ...]) -> tuple[int, ...]:
        if len(chains) != len(self.mentions):
            raise self._error(
                f"has {counted(len(self.mentions), 'mention')} but "
                f"{counted(len(chains), 'chain id')}. Give one for each mention, or chains=None"
            )
        if not all(isinstance(chain, Integral) for chain in set(chains)):
            raise self._error("chain ids must be whole numbers. `with_chains` takes any others")
        return tuple(map(int, chains))

    def _error(self, cause: str) -> InputError:
        return InputError(f"Document {self.name}: {cause}.")

    def __repr__(self) -> str:
        return f"<Document {self.name!r}: {self._summary()}>"

    def _summary(self) -> str:
        chains = "no chains" if self.chains is None else counted(len(set(self.chains)), "chain")
        tokens = counted(len(self.tokens), "token")
        return f"{tokens}, {counted(len(self.mentions), 'mention')}, {chains}"

    def _repr_html_(self) -> str:
        left_out = len(self.tokens) - _SHOWN_TOKENS
        more = f" <i>… and {counted(left_out, 'more token')}</i>" if left_out > 0 else ""
        # Notebooks would typeset whatever stands between two dollar signs.
        return (
            '<div class="tex2jax_ignore mathjax_ignore" style="max-width:50em;line-height:2">'
            f"<b>{escape(self.name)}</b>: {self._summary()}"
            f'<div dir="auto">{_marked_text(self)}{more}</div></div>'
        )

    @property
    def content_hash(self) -> str:
        """A digest of every field, which changes whenever a result could."""
        content = [getattr(self, part.name) for part in fields(self) if part.name != "metadata"]
        text = json.dumps([content, sorted(self.metadata.items())], default=str)
        return hashlib.sha256(text.encode()).hexdigest()

    @cached_property
    def is_parsed(self) -> bool:
        """Whether the tokens carry a dependency parse."""
        return any(token.deprel for token in self.tokens)

    @cached_property
    def words(self) -> tuple[str, ...]:
        """What a reader sees between two spaces."""
        return tuple(self.span_text(Mention(0, len(self.tokens) - 1)).split())

    def span_text(self, span: Mention) -> str:
        """Return a span as a reader sees it."""
        return "".join(
            token.shown + " " * token.space_after
            for token in self.tokens[span.first : span.last + 1]
        ).strip()

    def with_chains(self, chains: Sequence[Hashable] | None, *, credit: str = "") -> "Document":
        """Return the same text and mentions with other chains, or with none.

        What the metadata says of the old chains goes. `credit` says where the new ones come from.
        """
        metadata = {key: value for key, value in self.metadata.items() if key not in CHAIN_METADATA}
        return replace(
            self,
            chains=None if chains is None else number_chains(chains),
            metadata=metadata | ({"coreference": credit} if credit else {}),
            origin=self.origin and self.origin._replace(coreference=None),
        )

    def continuations(self) -> set[int]:
        """Return the tokens that continue a mention, at which no sentence may start."""
        return continuations(self.mentions)


def _marked_text(document: Document) -> str:
    """Return the beginning of a text as HTML, with each mention in a box."""
    tokens = document.tokens[:_SHOWN_TOKENS]
    chain_of = dict(zip(document.mentions, document.chains or (), strict=False))
    sizes = Counter(chain_of.values())
    starting = defaultdict[int, list[Mention]](list)
    for mention in document.mentions:
        starting[mention.first].append(mention)

    def box(mention: Mention) -> str:
        # The fill is translucent and the letters keep the page's colour, be it light or dark.
        chain = chain_of.get(mention, 0)
        tint = f"{chain * _GOLDEN_ANGLE % 360:.0f},75%,50%" if sizes[chain] > 1 else "0,0%,50%"
        return (
            f'<span style="background:hsla({tint},.22);border:1px solid hsl({tint});'
            'border-radius:4px;padding:1px 3px">'
        )

    pieces: list[str] = []
    opened: list[Mention] = []
    for index, token in enumerate(tokens):
        if index and (token.starts_line or token.paragraph != tokens[index - 1].paragraph):
            pieces.append("<br>")
        opened += starting[index]
        pieces += [*map(box, starting[index]), escape(token.shown)]
        # Boxes cannot cross, so a mention that outlasts the one around it is drawn in two parts.
        interrupted: list[Mention] = []
        while any(mention.last == index for mention in opened):
            mention = opened.pop()
            if mention.last > index:
                interrupted.insert(0, mention)
            elif mention in chain_of:
                pieces.append(f"<sub>{chain_of[mention]}</sub>")
            pieces.append("</span>")
        opened += interrupted
        pieces += [" " if token.space_after else "", *map(box, interrupted)]
    return "".join(pieces) + "</span>" * len(opened)
