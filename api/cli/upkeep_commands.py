"""Commands for the upkeep of the home folder."""

import typer

app = typer.Typer()
