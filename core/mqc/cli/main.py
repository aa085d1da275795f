import typer
from mqc.cli import train

app = typer.Typer()
app.add_typer(train.app, name="train")


def main() -> None:
    app()
