"""Options that the pronoun commands share."""

import click

from gazecoref.cli.options import PATH

MODELS = "published, pronoun, pronoun-softmax, or a trained model's file."

model = click.option(
    "--model", default="pronoun-softmax", show_default=True, metavar="NAME|FILE", help=MODELS
)
lexicon = click.option("--lexicon", type=PATH, help="A table of your own words: word, gender.")
marked_only = click.option(
    "--marked-only", is_flag=True, help="Add no unmarked noun phrases to the candidates."
)
