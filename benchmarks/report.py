"""Markdown tables, a row at a time."""


def row(*cells):
    print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def header(*names):
    row(*names)
    row(*["---"] * len(names))
