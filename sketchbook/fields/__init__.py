"""The field core. It works alone, from a script or a notebook, and does no drawing."""

from sketchbook.fields import flows, tank
from sketchbook.fields.drawing import Drawing
from sketchbook.fields.flows import Flow
from sketchbook.fields.fluid import Fluid
from sketchbook.fields.modes import plate_modes
from sketchbook.fields.noise import noise_map
from sketchbook.fields.particles import Particles
from sketchbook.fields.plate import Membrane, Plate
from sketchbook.fields.rain import Rain
from sketchbook.fields.sand import Sand
from sketchbook.fields.sources import WaveSource
from sketchbook.fields.swell import Swell
from sketchbook.fields.wave import Wave

__all__ = [
    "Drawing",
    "Flow",
    "Fluid",
    "Membrane",
    "Particles",
    "Plate",
    "Rain",
    "Sand",
    "Swell",
    "Wave",
    "WaveSource",
    "flows",
    "noise_map",
    "plate_modes",
    "tank",
]
