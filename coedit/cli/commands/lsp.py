import click


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # Some editors always pass it.
def command() -> None:
    """Serve an editor on stdio: report typing, and show whose each line is."""
    from coedit.editor.server import serve

    serve()
