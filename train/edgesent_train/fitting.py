from edgesent_train.train import fit

__all__ = ["fit"]
