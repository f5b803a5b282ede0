"""The bending modes of a thin plate with free edges: a square, a disc or any outline."""

from sketchbook.fields.modes.spectrum import SHAPES, ModeGrid, Modes, plate_modes

__all__ = ["SHAPES", "ModeGrid", "Modes", "plate_modes"]
