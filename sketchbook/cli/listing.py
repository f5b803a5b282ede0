import json
from typing import Annotated

from typer import Exit, Option


def list_sketches(as_json: Annotated[bool, Option("--json")] = False) -> None:
    """List the sketches and shows that are installed, or in ./plugins."""
    from sketchbook.discovery.catalog import Catalog
    from sketchbook.discovery.plugins import Plugins

    plugins = Plugins()
    found = Catalog(plugins.sketches).listing()
    if as_json:
        print(
            json.dumps(
                [{"name": p.stem, "summary": text, "path": str(p)} for p, text in found], indent=2
            )
        )
    else:
        width = max((len(path.stem) for path, _ in found), default=0)
        for path, text in found:
            print(f"{path.stem:{width}}  {text}")
    if plugins.broken:
        raise Exit(1)
