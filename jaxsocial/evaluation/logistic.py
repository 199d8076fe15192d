"""scikit-learn's logistic regression, under settings that all its supported releases take."""

from sklearn.linear_model import LogisticRegression


def penalty(c: float) -> dict[str, float]:
    """Returns the keyword for the penalty: C, or from scikit-learn 1.10 on, alpha = 1 / C."""
    return {"alpha": 1 / c} if "alpha" in LogisticRegression().get_params() else {"C": c}
