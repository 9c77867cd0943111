import io
import site
import zipfile

import pytest

from edgesent_flash import install, payload


@pytest.fixture
def small_payload(monkeypatch):
    """In place of the ARM libraries, a payload gets a pointer to this machine's."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as wheel:
        pointer = "import os, site; site.addsitedir(os.environ['STAND_IN_LIBRARIES'])"
        wheel.writestr("here.pth", pointer)
        wheel.writestr("edgesent_stand_in.py", "")
    monkeypatch.setenv("STAND_IN_LIBRARIES", site.getsitepackages()[0])
    monkeypatch.setattr(payload, "PYTHONS", [install._PYTHON])
    monkeypatch.setattr(payload, "device_wheels", lambda _: {})
    monkeypatch.setattr(payload, "own_packages", archive.getvalue)
