"""py5 graphics that refuse to draw in 3D, where Processing's own would only draw nothing."""

from collections.abc import Callable
from functools import cache
from typing import Any

from sketchbook.errors import SketchbookError

_ONLY_3D = """
    box sphere sphere_detail rotate_x rotate_y rotate_z camera begin_camera end_camera perspective
    ortho frustum lights no_lights ambient_light directional_light point_light spot_light
    light_falloff light_specular normal ambient emissive specular shininess model_x model_y model_z
    screen_z texture shader reset_shader load_shader
"""
_IN_3D_WITH = {
    "translate": (3,), "scale": (3,), "rotate": (4,), "point": (3,), "line": (6,), "vertex": (3, 5),
    "curve_vertex": (3,), "bezier_vertex": (9,), "quadratic_vertex": (6,), "bezier": (12,),
    "curve": (12,), "screen_x": (3,), "screen_y": (3,), "apply_matrix": (16,),
}  # fmt: skip
"""By the count of their arguments."""


@cache
def flat(graphics: type) -> type:
    def guarded(name: str, counts: tuple[int, ...]) -> Callable[..., Any]:
        usual = getattr(graphics, name)

        def method(self: Any, *args: Any) -> Any:
            if not counts or len(args) in counts:
                raise SketchbookError(
                    f"`paint` draws in 2D, and this {name}() needs 3D. Write that part as a plain"
                    " py5 sketch with size(..., P3D), and play it as a layer."
                )
            return usual(self, *args)

        return method

    refused = dict.fromkeys(_ONLY_3D.split(), ()) | _IN_3D_WITH
    return type("Py5Graphics", (graphics,), {n: guarded(n, c) for n, c in refused.items()})
