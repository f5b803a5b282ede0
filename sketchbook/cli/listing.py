import json
from typing import Annotated

from typer import Exit, Option

TITLES = {
    "": (False, False),
    "\nEffects, for --fx:\n": (True, False),
    "\nTransitions, for a scene:\n": (True, True),
}
"""For each, whether it lists effects, and whether transitions."""


def list_sketches(as_json: Annotated[bool, Option("--json")] = False) -> None:
    """List the sketches, shows, effects and transitions that are installed, or in ./plugins."""
    from sketchbook.discovery.catalog import Catalog, is_effect, is_transition
    from sketchbook.discovery.plugins import Plugins

    plugins = Plugins()
    entries = [
        {
            "name": path.stem, "summary": text, "path": str(path),
            "effect": is_effect(path), "transition": is_transition(path),
        }
        for path, text in Catalog(plugins.sketches).listing()
    ]  # fmt: skip
    if as_json:
        print(json.dumps(entries, indent=2))
    else:
        width = max((len(str(entry["name"])) for entry in entries), default=0)
        for title, kind in TITLES.items():
            own = [entry for entry in entries if (entry["effect"], entry["transition"]) == kind]
            if own:
                print(title + "\n".join(f"{x['name']:{width}}  {x['summary']}" for x in own))
    if plugins.broken:
        raise Exit(1)
