"""Options that the pronoun commands share."""

import click

from gazecoref.cli.options import PATH

MODELS = "published, pronoun, pronoun-softmax, or a trained model's file."

model = click.option(
    "--model", default="pronoun-softmax", show_default=True, metavar="NAME|FILE", help=MODELS
)
lexicon = click.option("--lexicon", type=PATH, help="A table of your own words: word, gender.")
candidates = click.option(
    "--candidates",
    type=click.Choice(["auto", "marked", "all"]),
    default="auto",
    show_default=True,
    help="The marked mentions, or all with the unmarked noun phrases. "
    "auto adds those in each document that marks no singletons.",
)
