import json
from typing import Annotated

from typer import Exit, Option


def list_sketches(as_json: Annotated[bool, Option("--json")] = False) -> None:
    """List the sketches, shows and effects that are installed, or in ./plugins."""
    from sketchbook.discovery.catalog import Catalog, is_effect
    from sketchbook.discovery.plugins import Plugins

    plugins = Plugins()
    found = Catalog(plugins.sketches).listing()
    effects = {path for path, _ in found if path.is_file() and is_effect(path)}
    if as_json:
        entries = [
            {"name": path.stem, "summary": text, "path": str(path), "effect": path in effects}
            for path, text in found
        ]
        print(json.dumps(entries, indent=2))
    else:
        width = max((len(path.stem) for path, _ in found), default=0)
        for title, wanted in (("", False), ("\nEffects, for --fx:\n", True)):
            rows = [f"{p.stem:{width}}  {text}" for p, text in found if (p in effects) == wanted]
            if rows:
                print(title + "\n".join(rows))
    if plugins.broken:
        raise Exit(1)
