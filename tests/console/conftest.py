import re
import time
from itertools import count

import pytest
from jinja2 import FileSystemBytecodeCache

from edgesent.config import AgentConfig
from edgesent_bench.processes import ConsoleProcess, free_port
from edgesent_console.comments import FORM, Comment, Part, fingerprint
from edgesent_console.selection import Selection
from edgesent_console.service import Console
from edgesent_console.settings import Settings
from edgesent_console.web.app import create_app

PASSWORD = "sésame street"


class Site:
    """A console whose jobs do not run, with a visitor and its owner."""

    def __init__(self, db, compiled, **settings):
        settings = Settings(db, **{"password": PASSWORD} | settings)
        self.console = Console(settings, AgentConfig(f"mqtt://127.0.0.1:{free_port()}", "kiosk"))
        self.store, self.app = self.console.store, create_app(self.console)
        self.app.jinja_env.bytecode_cache = compiled
        self.visitor, self.owner = self.app.test_client(), self.app.test_client()
        self.password = settings.password
        self.owner.post("/sign-in", data={"password": self.password})
        self._numbers = count()

    def add(self, text, label="negative", days_ago=0, parts=(), **fields):
        moment, parts = int(time.time()) - days_ago * 86_400, tuple(Part(*p) for p in parts)
        identity = fingerprint(next(self._numbers))
        self.store.add(
            [Comment(text, moment, identity, FORM, model_label=label, parts=parts, **fields)]
        )
        return next(c for c in self.comments() if c.fingerprint == identity)

    def comments(self):
        return list(self.store.find_all(Selection()))

    def texts(self):
        return [comment.text for comment in self.comments()]

    def page(self, path, **query):
        response = self.owner.get(path, query_string=query or None)
        assert response.status_code == 200
        return response.text

    def post(self, path, **form):
        token = re.search('name="token" value="(.*?)"', self.page("/devices"))[1]
        return self.owner.post(path, data=form | {"token": token}, follow_redirects=True)

    def confirm(self, path, question):
        """Agree to what the page asks."""
        return self.post(
            path, **dict(re.findall('"hidden" name="(.*?)" value="(.*?)"', question.text))
        )


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    return FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))


@pytest.fixture
def make_site(tmp_path, compiled):
    return lambda **settings: Site(tmp_path / "comments.db", compiled, **settings)


@pytest.fixture
def site(make_site):
    return make_site()


@pytest.fixture
def start_console(keep, tmp_path):
    return lambda url, *options: keep(ConsoleProcess(tmp_path / "comments.db", url, *options))


@pytest.fixture
def in_zone(monkeypatch):
    def move(zone):
        monkeypatch.setenv("TZ", zone)
        time.tzset()

    yield move
    monkeypatch.undo()
    time.tzset()
