from sketchbook import folders
from sketchbook.errors import SketchbookError


def takes() -> None:
    """List the takes in your data folder, oldest first."""
    from rich.filesize import decimal

    from sketchbook.engine.take import Take

    folder, store = folders.data("takes"), folders.data("assets")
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
