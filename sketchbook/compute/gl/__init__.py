"""OpenGL, through moderngl: for GLSL files, and for Python shaders under `--device gl`."""
