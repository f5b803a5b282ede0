"""A page, served by the running show, from which to play it."""

from sketchbook.desk.server import Desk

__all__ = ["Desk"]
