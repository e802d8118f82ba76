"""Commands that use a model."""

import typer

app = typer.Typer()
