"""`ftlab trace`."""

import click


@click.command()
def trace() -> None:
    """Describe, convert and generate traces."""
