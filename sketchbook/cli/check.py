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
    threads: opt.Threads = None,
    device: opt.Device = "cpu",
) -> None:
    """Try a sketch or a show with a pointer, every action and each parameter's extremes."""
    import faulthandler

    from sketchbook import testing
    from sketchbook.cli import setting_up
    from sketchbook.discovery.catalog import Catalog
    from sketchbook.discovery.plugins import Plugins
    from sketchbook.engine.compose import compose
    from sketchbook.engine.library import Library

    faulthandler.enable()
    library = Library(Catalog(Plugins().sketches))
    show = compose(setting_up.request(sketches, sets, presets, maps, connects), library)
    plan = setting_up.plan(show, opt.size(size), "60", seed, 120.0)
    setting_up.use_device(device, threads, plan, library, plan.size)
    report = testing.examine(plan, library)
    print(report)
    if report.problems:
        raise Exit(1)
