"""A device's side of pushes: which manifests it accepts, and how it comes to serve them."""

from collections.abc import Mapping
from functools import partial

from edgesent.classifier import Classifier
from edgesent.config import AgentConfig
from edgesent.errors import ConfigError, UpdateError
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.topics import Topics
from edgesent.updates.manifest import KIND, Entry, Manifest, in_force
from edgesent.updates.selection import Selection, Selector, reason_for
from edgesent.updates.signing import UpdateKey
from edgesent.updates.store import Store
from edgesent.updates.transfer import download


class Receiver:
    def __init__(self, config: AgentConfig) -> None:
        """It reads no state until `restore`, and writes none until `install`."""
        if config.update_key is None or config.state_dir is None:
            raise ConfigError("--update-key and --state-dir go together; give both")
        self.key = UpdateKey.read(config.update_key)
        self._name, self._broker = Topics.of(config.name).name, Broker.of(config)
        # Agents may share a state folder, and a card may be flashed again for another fleet.
        self._store = Store(config.state_dir / f"{self.key.id}-{self._name}")
        self.selector = Selector(self._store, config.model)
        self._manifests = {device: Manifest(device) for device in (None, self._name)}

    @property
    def sequence(self) -> int:
        return max(manifest.sequence for manifest in self._manifests.values())

    @property
    def pushed(self) -> set[Entry]:
        return in_force(*self._manifests.values())

    def restore(self) -> Selection:
        self._manifests |= {manifest.device: manifest for manifest in self._store.manifests()}
        return self.selector.select(self.pushed, {})

    def accept(self, signed: bytes) -> bool:
        """Whether it is news. The broker repeats the last manifest at every connection."""
        manifest = Manifest.parse(self.key.verify(KIND, signed))
        if (known := self._manifests.get(manifest.device)) is None:
            raise UpdateError(f"the push is meant for another device, {manifest.device}")
        if manifest.sequence < known.sequence:
            raise UpdateError("the push is a replay: it is older than one that came before it")
        # A new dictionary, since `install` may be reading the old one in another thread.
        self._manifests = self._manifests | {manifest.device: known | manifest}
        return self._manifests[manifest.device] != known

    def install(self, loaded: Mapping[Entry, Classifier]) -> Selection:
        """Fetches, checks and stores the models. What it returns outlasts a restart."""
        manifests = self._manifests.values()
        try:
            self._store.save_manifests(manifests)
        except OSError as error:
            return Selection(dict(loaded), [f"the push was refused: {reason_for(error)}"])
        pushed = in_force(*manifests)
        selection = self.selector.select(
            pushed, loaded, partial(download, self._broker, self.key.id)
        )
        self.selector.tidy(pushed, selection)
        return selection
