from typing import Annotated

from typer import Option

from sketchbook import folders
from sketchbook.errors import SketchbookError


def takes(
    prune: Annotated[
        bool, Option("--prune", help="Delete the stored files that no take needs.")
    ] = False,
    older_than: Annotated[
        float | None, Option(metavar="DAYS", help="With --prune, also delete takes this old.")
    ] = None,
) -> None:
    """List the takes in your data folder, oldest first."""
    from rich.filesize import decimal

    from sketchbook.storage.take import Take

    folder, store = folders.data("takes"), folders.data("assets")
    if older_than is not None and not (prune and older_than >= 0):
        raise SketchbookError("--older-than takes 0 or more days, and goes with --prune.")
    if prune:
        from sketchbook.storage.pruning import prune_takes

        gone, files, size = prune_takes(folder, store, older_than)
        print(f"Freed {decimal(size)}. Takes deleted: {gone}. Stored files deleted: {files}.")
    paths = sorted(folder.glob("*.take"))
    width = max((len(path.name) for path in paths), default=0)
    for path in paths:
        try:
            seconds = round(Take(path).seconds)
            length = f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        except SketchbookError:
            length = "damaged"
        print(f"{path.name:{width}}  {length:>8}  {decimal(path.stat().st_size):>10}")
    shared = sum(path.stat().st_size for path in store.iterdir())
    print(
        f"Takes: {len(paths)} in {folder}, sharing {decimal(shared)} of code and assets in {store}"
    )
