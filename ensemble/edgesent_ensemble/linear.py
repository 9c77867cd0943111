"""The members that are linear models."""

from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from edgesent_ensemble.features import Arrays, pack_words, unpack_words
from edgesent_ensemble.member import Member, Scorer, TrainSet, probabilities
from edgesent_train.ngrams import Ngrams


class Svm(Member):
    uses_final_fit_only = True

    def fit(self, train_set: TrainSet) -> Arrays:
        """Platt's calibration, on margins from folds. Both steps are linear, and stored as one."""
        vectors, truth, svm = (
            normalize(train_set.inputs.vectors),
            train_set.truth,
            LinearSVC(dual=False),
        )
        folds = StratifiedKFold(3, shuffle=True, random_state=self.recipe.seed)
        margins = cross_val_predict(svm, vectors, truth, cv=folds, method="decision_function")
        platt = LogisticRegression().fit(margins.reshape(len(truth), -1), truth)
        svm.fit(vectors, truth)
        return {
            "kernel": svm.coef_.T @ platt.coef_.T,
            "bias": svm.intercept_ @ platt.coef_.T + platt.intercept_,
        }

    def load(self, arrays: Arrays) -> Scorer:
        kernel, bias = arrays["kernel"], arrays["bias"]
        return lambda inputs: probabilities(normalize(inputs.vectors) @ kernel + bias)


class NgramRegression(Member):
    uses_final_fit_only = True

    def fit(self, train_set: TrainSet) -> Arrays:
        fitted = Ngrams.fit(train_set.inputs.texts, train_set.truth)
        return {"grams": pack_words(fitted.grams), "kernel": fitted.kernel, "bias": fitted.bias}

    def load(self, arrays: Arrays) -> Scorer:
        model = Ngrams(unpack_words(arrays["grams"]), arrays["kernel"], arrays["bias"])
        return lambda inputs: probabilities(model.logits(inputs.texts))
