from typer import Exit

from sketchbook.cli import options as opt


def check(
    sketches: opt.Sketches,
    size: opt.Size = "",
    seed: opt.Seed = 0,
    sets: opt.Sets = None,
    presets: opt.Presets = None,
    maps: opt.Maps = None,
    connects: opt.Connects = None,
    effects: opt.Effects = None,
    threads: opt.Threads = None,
    device: opt.Device = "cpu",
) -> None:
    """Try a sketch or a show with a pointer, every action and each parameter's extremes."""
    import faulthandler

    from sketchbook import testing
    from sketchbook.app import arguments
    from sketchbook.discovery.catalog import Catalog
    from sketchbook.discovery.plugins import Plugins
    from sketchbook.export.preparing import use_device
    from sketchbook.storage.compose import compose
    from sketchbook.storage.library import DiskLibrary
    from sketchbook.window.pen import pen

    faulthandler.enable()
    arguments.check_device(device, threads)
    library = DiskLibrary(Catalog(Plugins().sketches))
    library.saves_files = False
    request = arguments.request(sketches, **opt.settings(sets, presets, maps, connects, effects))
    plan = arguments.plan(compose(request, library), arguments.size(size), 60, seed, 120.0)
    use_device(device, threads, plan, library, pen)
    report = testing.examine(plan, library)
    print(report)
    if report.problems:
        raise Exit(1)
