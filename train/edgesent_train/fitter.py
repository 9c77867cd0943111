from edgesent_train.trainer import Trainer as Fitter

__all__ = ["Fitter"]
