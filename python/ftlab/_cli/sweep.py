"""`ftlab sweep`."""

import click


@click.command()
def sweep() -> None:
    """Run a study."""
