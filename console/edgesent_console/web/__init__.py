"""The web pages. Each module with a `pages` blueprint is one part of the site."""

from typing import cast

from flask import current_app
from werkzeug.local import LocalProxy

from edgesent_console.service import Console

console = cast(Console, LocalProxy(lambda: current_app.extensions["console"]))
"""The console that the current request is for."""
