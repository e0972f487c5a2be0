import click


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print a shell's tab completion for coedit.

    \b
    bash, in ~/.bashrc:  eval "$(coedit completion bash)"
    zsh, in ~/.zshrc:    eval "$(coedit completion zsh)"
    fish, once:          coedit completion fish > ~/.config/fish/completions/coedit.fish
    """
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "coedit", "_COEDIT_COMPLETE", f"{shell}_source")
