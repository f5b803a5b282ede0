"""GLSL files as layers: Shadertoy's form, the Book of Shaders' and ISF."""
