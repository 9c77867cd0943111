import zipfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from edgesent.config import AgentConfig
from edgesent.updates.manifest import Entry, Manifest, in_force, newest
from edgesent.updates.receiver import Receiver
from edgesent_flash.fleet.folder import Fleet
from edgesent_flash.fleet.history import History
from edgesent_flash.fleet.hub import broker_files

LANGUAGES = st.sampled_from([("en",), ("de",), ("de", "fr")])
ENTRIES = st.frozensets(
    st.builds(Entry, *[st.integers(0, 3)] * 2, st.just("id"), LANGUAGES, st.just(1), st.just("0")),
    max_size=5,
)
MANIFESTS = st.builds(Manifest, st.none(), st.integers(0, 9), ENTRIES, ENTRIES)


@given(MANIFESTS, MANIFESTS)
def test_manifests_merge_alike_in_any_order_and_nothing_withdrawn_returns(first, second):
    assert Manifest.parse(first.document()) == first
    assert first | second == second | first == first | second | first
    assert newest(in_force(first | second)) == newest(in_force(first, second))


def test_a_fleet_folder_and_a_devices_state_of_format_1_open(cli, tmp_path):
    """The sample's keys were made for it, and protect nothing."""
    zipfile.ZipFile(Path(__file__).parents[1] / "stored/fleet-1.zip").extractall(tmp_path)
    fleet = Fleet(tmp_path / "cafe")
    assert (
        cli("fleet", "issue", "new", "--fleet", fleet.folder, "--out", tmp_path / "new").status == 0
    )
    listed = cli("fleet", "list", "--fleet", fleet.folder).out.split()[2:]
    assert listed == ["hub", "device", "new", "caller", "lost", "revoked"]
    assert b"listener 8883\n" in broker_files(fleet)["mosquitto.conf"]
    (pushed,) = History(fleet).current()
    stored = {"update_key": fleet.folder / "update-key.pub", "state_dir": tmp_path / "state"}
    receiver = Receiver(AgentConfig(fleet.url, "hub", **stored))
    assert receiver.restore().models[pushed].predict("great").label == "positive"
    assert not receiver.accept(fleet.read("pushes/all.signed"))
