"""The commands. Whatever is slow to import is imported inside them."""

import gc
import io
import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, NoReturn

import click

import graphalgo
from graphalgo.cli.output import FORMATS, Printer
from graphalgo.cli.startup import connect, spare_pandas
from graphalgo.cli.style import say_error
from graphalgo.errors import counted, printable

if TYPE_CHECKING:
    from graphalgo import Database, Script


def _once(context: click.Context, option: click.Parameter, files: tuple[str, ...]) -> str | None:
    if len(files) > 1:
        raise click.BadParameter("give one file; load another with --options '{mode: append}'")
    return files[0] if files else None


_format = click.option(
    "--format", "format_", type=click.Choice(FORMATS), default="table", help="How results are printed."
)
_nodes = click.option(
    "--nodes", metavar="FILE", multiple=True, callback=_once, help="A file of nodes and their properties."
)
_options = click.option("--options", metavar="MAP", help="Options of load(), such as '{delimiter: \";\"}'.")


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="graphalgo")
def cli() -> None:
    """Node embeddings inside an embedded graph database. DB is a file's path, or :memory:."""


@cli.command()
@click.argument("edges")
@click.option("-o", "--output", metavar="FILE", required=True, help="Where the vectors go.")
@click.option("--algorithm", metavar="NAME", default="line", show_default=True, help="The embedding to compute.")
@click.option("--params", metavar="MAP", help="Its parameters, such as '{dimension: 64}'.")
@click.option(
    "--format", "format_", metavar="FORMAT", help="csv, word2vec, npz or parquet. Left out: by FILE's ending, or csv."
)
@_nodes
@_options
def embed(
    edges: str,
    output: str,
    algorithm: str,
    params: str | None,
    format_: str | None,
    nodes: str | None,
    options: str | None,
) -> None:
    """Turn an edge file into a file of vectors, with no database."""
    _check_inputs(edges, nodes)
    given = graphalgo.parse_map(params, "--params") if params else {}
    file = {"filename": "/dev/stdout" if output == "-" else output, "format": format_}
    graphalgo.check_embedding(algorithm, given, file)
    with connect(":memory:") as db:
        _load(db, edges, nodes, options)
        task = db.algo(algorithm).params(given).write(file=file)[0]
    rows, dimension = task["result"]["rows"], task["params"].get("dimension")
    noun = "walk" if "walk_length" in task["params"] else "row"
    made = f"{counted(rows, 'vector')} of dimension {dimension}" if dimension else counted(rows, noun)
    click.echo(f"wrote {made} to {printable(output)}", err=True)


@cli.command()
@click.argument("db")
@click.option(
    "--edges",
    metavar="FILE",
    multiple=True,
    callback=_once,
    help="A file of edges: two ids a row, then any properties.",
)
@_nodes
@_options
def load(db: str, edges: str | None, nodes: str | None, options: str | None) -> None:
    """Load files of nodes and edges into DB, which is made if it is missing."""
    if edges is None and nodes is None:
        raise click.UsageError("give --edges, --nodes or both")
    _check_inputs(edges, nodes)
    is_new = not os.path.lexists(db)
    with connect(db) as database:
        try:
            _load(database, edges, nodes, options)
        except BaseException:
            if is_new:
                database.abandon()
            raise


@cli.command()
@click.argument("db")
@click.argument("statement")
@_format
def query(db: str, statement: str, format_: str) -> None:
    """Run a statement on DB, which must exist."""
    _run(db, [graphalgo.Script(statement)], format_, create=False)


@cli.command()
@click.argument("db")
@click.argument("scripts", metavar="SCRIPT.gql...", nargs=-1, required=True)
@_format
def run(db: str, scripts: Iterable[str], format_: str) -> None:
    """Run scripts on DB, which is made if it is missing. - is standard input."""
    _run(db, [_script(path) for path in scripts], format_, create=True)


@cli.command()
@click.argument("db", default=":memory:")
@_format
def shell(db: str, format_: str) -> None:
    """Type statements at a prompt. Without DB, the graph is in memory."""
    if sys.stdin.isatty():
        from graphalgo.cli.shell.loop import interact

        interact(db, format_)
    else:
        from graphalgo.cli.shell.steps import run_piped

        run_piped(db, format_, sys.stdin.buffer.read())


@cli.command()
@click.argument("db")
@click.option("--property", "property_", metavar="NAME", default="vector", show_default=True, help="The vectors.")
@click.option("--color", metavar="NAME", help="A node property to colour by, such as a label, or _schema.")
@click.option("-o", "--output", metavar="FILE", required=True, help="A .png picture, or an .html page to explore.")
@click.option("--seed", type=int, default=0, show_default=True, help="The same seed gives the same map.")
def plot(db: str, property_: str, color: str | None, output: str, seed: int) -> None:
    """Draw a map of the vectors in DB, on which similar nodes lie together."""
    with connect(db, create=False) as database:
        drawn = database.plot(property_, color=color, output=output, seed=seed)
    click.echo(f"wrote a map of {counted(len(drawn.ids), 'node')} to {printable(output)}", err=True)


def main() -> NoReturn:
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    spare_pandas()
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.isatty():
        sys.stdout.reconfigure(errors="replace")  # a terminal's encoding may lack some characters
    try:
        status = cli.main(prog_name="graphalgo", standalone_mode=False) or 0
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except graphalgo.Error as error:
        say_error(str(error))
        status = 1
    except (KeyboardInterrupt, click.Abort):
        click.echo("stopped", err=True)
        status = 130
    except (OSError, SystemExit) as error:  # standard output has failed; click turns a closed pipe into an exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0 if isinstance(error, BrokenPipeError | SystemExit) else 1
        if status:
            say_error(str(error))
    gc.freeze()  # spares a last search for garbage on the way out
    sys.exit(status)


def _check_inputs(edges: str | None, nodes: str | None) -> None:
    if edges == nodes == "-":
        raise click.UsageError("standard input can give the nodes or the edges, not both")


def _script(path: str) -> "Script":
    if path == "-":
        return graphalgo.Script.from_bytes(sys.stdin.buffer.read(), "<stdin>")
    return graphalgo.Script.read(path)


def _run(db: str, scripts: Iterable["Script"], format_: str, *, create: bool) -> None:
    printer = Printer(format_)
    with connect(db, create=create) as database:
        for script in scripts:
            printer.run(database, script)


def _load(db: "Database", edges: str | None, nodes: str | None, options: str | None) -> None:
    given = graphalgo.parse_map(options, "--options") if options else {}
    try:
        db.load(nodes, edges, **given)
    except graphalgo.OptionNeededError as error:
        error.message += "\nOptions go in a map, as in --options '{name: value}'."
        raise
