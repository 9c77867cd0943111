from edgesent_train.initialization import Initialization as Origin

__all__ = ["Origin"]
