"""Week 6: Gaussian models."""

from math import ceil, log, sqrt

import numpy as np
from numpy.typing import ArrayLike
from packs.exam import Question
from scipy.stats import norm, truncnorm

from edalib import Population, models


def vector(values: ArrayLike) -> str:
    """A vector in TeX."""
    return "(" + ", ".join(f"{value + 0:.4g}" for value in np.round(values, 10)) + ")"


def vectors(rows: ArrayLike) -> str:
    """Some vectors, each in its own formula."""
    return ", ".join(f"${vector(row)}$" for row in np.asarray(rows))


def matrix(rows: ArrayLike) -> str:
    """A matrix in TeX."""
    lines = (" & ".join(f"{value + 0:.4g}" for value in row) for row in np.round(rows, 10))
    return r"\begin{pmatrix} " + r" \\ ".join(lines) + r" \end{pmatrix}"


def library_covariance(model: models.Gaussian, *selections: np.ndarray) -> np.ndarray:
    """The covariance that the library samples with, after fitting each selection in turn."""
    for selected in selections:
        population = Population.of(selected.astype(float), np.zeros(len(selected)))
        model = model.fit(population, np.ones(len(selected)), np.random.default_rng(0))
    return model.factor.T @ model.factor


def maximum_likelihood() -> Question:
    """The maximum likelihood estimates."""
    selected = np.array([2, 3, 5, 10])
    mean, variance = selected.mean(), selected.var()
    assert np.allclose(norm.fit(selected), [mean, sqrt(variance)])
    optimum = 14
    z = (optimum - mean) / sqrt(variance)
    return Question(
        8,
        text=rf"""
        The normal density is $\exp(-(x - \mu)^2 / 2\sigma^2) / (\sigma \sqrt{{2\pi}})$.

        1. Write down the log-likelihood of $N$ selected values $x_1, \dots, x_N$, and derive the
           $\mu$ and $\sigma^2$ that maximise it. (5 marks)
        2. Fit the model to the values {", ".join(map(str, selected))}. How many standard deviations
           from its mean is an optimum at {optimum}? (2 marks)
        3. Why might the model that fits best be a poor one to sample from? (1 mark)
        """,
        answer=rf"""
        1. Up to a constant, $\ell = -N \ln \sigma - \sum_k (x_k - \mu)^2 / 2\sigma^2$ (1 mark).
           Then $\partial \ell / \partial \mu = \sum_k (x_k - \mu) / \sigma^2$ (1), which vanishes
           at $\mu = \frac1N \sum_k x_k$ (1). Also $\partial \ell / \partial \sigma =
           -N / \sigma + \sum_k (x_k - \mu)^2 / \sigma^3$ (1), which vanishes at
           $\sigma^2 = \frac1N \sum_k (x_k - \mu)^2$ (1).
        2. We get $\mu = {mean:g}$ and $\sigma^2 = {variance:g}$ (1), so the optimum is {z:.2f}
           standard deviations away (1).
        3. The fit describes where the good solutions were, and better ones may lie outside that
           region, where it seldom samples (1).
        """,
    )


def fit_and_sample() -> Question:
    """Fitting and sampling a full covariance."""
    selected = np.array([[5, 6], [5, 4], [1, 0], [1, -2]])
    z = np.array([1, -0.5])
    mean, covariance = selected.mean(axis=0), np.cov(selected.T, bias=True)
    factor, deviations = np.linalg.cholesky(covariance), np.sqrt(np.diag(covariance))
    assert np.allclose(library_covariance(models.Gaussian(), selected), covariance)
    weights = np.array([3, -2])
    full, diagonal = weights @ covariance @ weights, weights**2 @ np.diag(covariance)
    assert np.isclose(full, np.var(selected @ weights)) and diagonal > full
    return Question(
        10,
        text=rf"""
        Selection has kept the solutions {vectors(selected)}.

        1. Find the maximum likelihood mean $\mu$ and covariance matrix $\Sigma$. (3 marks)
        2. Find the lower triangular $L$ with a positive diagonal and $LL^\top = \Sigma$. (2 marks)
        3. Which offspring do EMNA_global and UMDAc make from the standard normal numbers
           $z = {vector(z)}$? (2 marks)
        4. The objective is a narrow valley that keeps $y = {weights[0]}x_1 - {-weights[1]}x_2$
           nearly constant. Find the variance of $y$ among each algorithm's offspring, and say which
           model suits the valley. (3 marks)
        """,
        answer=rf"""
        1. The mean is ${vector(mean)}$ (1 mark). The deviations are {vectors(selected - mean)}, so
           $\Sigma = {matrix(covariance)}$ (2).
        2. Take $L_{{11}} = \sqrt{{\Sigma_{{11}}}}$, $L_{{21}} = \Sigma_{{21}} / L_{{11}}$ and
           $L_{{22}} = \sqrt{{\Sigma_{{22}} - L_{{21}}^2}}$, which gives $L = {matrix(factor)}$ (2).
        3. EMNA_global makes $\mu + Lz = {vector(mean + factor @ z)}$ (1). UMDAc has the standard
           deviations ${vector(deviations)}$, and makes ${vector(mean + deviations * z)}$ (1).
        4. The variance is ${weights[0] ** 2}\Sigma_{{11}} + {weights[1] ** 2}\Sigma_{{22}} -
           {-2 * weights.prod()}\Sigma_{{12}}$. That is {full:g} for EMNA_global (1), and
           {diagonal:g} for UMDAc, which has no covariance (1). EMNA_global keeps the spread that
           $y$ had among the selected solutions, while UMDAc puts offspring high on the walls (1).
        """,
    )


def too_few_solutions() -> Question:
    """A population that is too small."""
    variables, population = 40, 60
    selected = population // 2
    full = variables + variables * (variables + 1) // 2
    points = np.random.default_rng(0).standard_normal((selected, variables))
    rank = np.linalg.matrix_rank(np.cov(points.T))
    assert rank == selected - 1 < variables
    return Question(
        6,
        text=rf"""
        A colleague runs EMNA_global on {variables} variables without bounds. The population is
        {population}, and the better half is selected. Every run stalls far from the optimum, even
        on Sphere with a first population that surrounds it.

        1. How many numbers does the model estimate? How many would UMDAc's? (2 marks)
        2. In at most how many dimensions do the first offspring vary? Explain why later generations
           cannot put this right. (2 marks)
        3. Would multiplying the covariance matrix by 10 help? Propose a change that would.
           (2 marks)
        """,
        answer=rf"""
        1. The full model has $n + n(n + 1)/2 = {full}$ numbers (1 mark), and UMDAc's has
           $2n = {2 * variables}$ (1).
        2. The {selected} deviations from the mean add up to zero, so they span at most {rank}
           dimensions (1). All the offspring lie in that subspace through the mean, so the next fit
           lies in it too, and almost surely the optimum does not (1).
        3. No: a variance of zero stays zero (1). Accept any of these: select many more than
           {variables} solutions; fit only the variances, as UMDAc does; or add a small variance in
           every direction (1).
        """,
    )


def travel() -> Question:
    """How far a model travels."""
    fraction, start, deviation, optimum = 0.2, 10, 3, 40
    tail = truncnorm(norm.isf(fraction), np.inf)
    step, shrink = round(tail.mean(), 2), round(tail.std(), 2)
    first_mean, first_deviation = start + step * deviation, shrink * deviation
    limit = start + step * deviation / (1 - shrink)
    needed = (optimum - start) * (1 - shrink) / step
    assert limit < optimum
    return Question(
        9,
        text=rf"""
        We maximise a function of one variable that rises all the way to its optimum at {optimum}. A
        Gaussian EDA has an infinite population, which its offspring replace, and selects the best
        {fraction:.0%}. The top {fraction:.0%} of a standard normal distribution has the mean
        {step:.2f} and the standard deviation {shrink:.2f}. The first model has $\mu = {start}$ and
        $\sigma = {deviation}$.

        1. Find $\mu$ and $\sigma$ after one generation, and after two. (3 marks)
        2. To what value does $\mu$ converge? (2 marks)
        3. Treating the slope as endless, what first $\sigma$ would just carry $\mu$ to
           {optimum}? (1 mark)
        4. What is the least constant by which each fitted variance can be multiplied for the steps
           not to shrink? Why is a constant a poor remedy in general? (3 marks)
        """,
        answer=rf"""
        1. The mean moves by ${step:.2f}\sigma$, and $\sigma$ is multiplied by {shrink} (1 mark).
           This gives $\mu = {first_mean:.2f}$ and $\sigma = {first_deviation:.2f}$ (1), and then
           $\mu = {first_mean + step * first_deviation:.2f}$ and
           $\sigma = {shrink * first_deviation:.2f}$ (1).
        2. The steps form a geometric series (1), so $\mu$ tends to ${start} + {step:.2f} \times
           {deviation} / (1 - {shrink}) = {limit:.1f}$, far short of the optimum (1).
        3. We need ${step:.2f}\sigma / (1 - {shrink}) = {optimum - start}$, so
           $\sigma = {needed:.1f}$ (1).
        4. The multiplier must be at least $1/{shrink}^2 = {shrink**-2:.2f}$ (2; give 1 for
           $1/{shrink}$). Around an optimum the model has to shrink, and a multiplier that is large
           enough for a slope slows that down or, with many variables, prevents it (1).
        """,
    )


def two_remedies() -> Question:
    """The fits of EEDA and EDA2."""
    earlier = np.array([[0, 3], [0, -3], [2, 3], [2, -3]])
    present = earlier + np.array([6, 0])
    mean, plain = present.mean(axis=0), np.cov(present.T, bias=True)
    assert plain[0, 1] == 0 and plain[0, 0] < plain[1, 1]
    stretched = plain[1, 1] * np.eye(2)
    deviations = np.vstack([earlier, present]) - mean
    remembered = deviations.T @ deviations / len(deviations)
    assert np.allclose(library_covariance(models.EigenspaceGaussian(), present), stretched)
    assert np.allclose(library_covariance(models.ArchiveGaussian(), earlier, present), remembered)
    return Question(
        8,
        text=rf"""
        The last generation selected {vectors(earlier)}. The present one selects {vectors(present)}.

        1. Find the mean and the covariance matrix of the plain fit to the present selection. What
           is wrong with its shape? (2 marks)
        2. Find the covariance matrix that EEDA samples with. (1 mark)
        3. Find that of EDA2, whose archive holds just these two selections. (3 marks)
        4. Suppose instead that the last selection had been the same as the present one, because the
           search sits in a valley with steep walls in $x_1$. What does each algorithm do, and which
           is right? (2 marks)
        """,
        answer=rf"""
        1. The mean is ${vector(mean)}$, and $\Sigma = {matrix(plain)}$ (1 mark). It is thinnest in
           $x_1$, the direction in which the search is moving (1).
        2. EEDA raises the smallest eigenvalue to the largest, and gets ${matrix(stretched)}$ (1).
        3. All {len(deviations)} solutions are measured from the present mean (1). Their deviations
           in $x_1$ are ${vector(deviations[:, 0])}$, with the mean square {remembered[0, 0]:g} (1).
           So $\Sigma = {matrix(remembered)}$ (1).
        4. EEDA sees only the present selection, so it widens $x_1$ just as before, and wastes
           offspring on the walls (1). EDA2 has no trail and returns the plain fit, which is right
           here (1).
        """,
    )


def amalgam_step() -> Question:
    """One generation of AMaLGaM."""
    old_mean, mean = np.array([3, 5]), np.array([4, 4.5])
    multiplier, covariance = 4, np.array([[1, 0.5], [0.5, 0.5]])
    z = np.array([0.5, -1])
    improvements = np.array([[6, 4], [4, 3]])
    factor = np.linalg.cholesky(multiplier * covariance)
    drawn, shift = mean + factor @ z, 2 * multiplier * (mean - old_mean)
    offset = improvements.mean(axis=0) - mean
    standardised = np.linalg.solve(factor, offset)
    ratio = np.abs(standardised).max()
    assert ratio > 1 > np.abs(offset / np.sqrt(np.diag(multiplier * covariance))).max()
    failures = ceil(log(multiplier / 0.9) / -log(0.9))
    return Question(
        9,
        text=rf"""
        AMaLGaM's mean has moved from $\mu' = {vector(old_mean)}$ to $\mu = {vector(mean)}$. Its
        multiplier is $c = {multiplier}$, and $c\Sigma$ has the Cholesky factor
        $L = {matrix(factor)}$.

        1. Find the offspring that $z = {vector(z)}$ gives, before and after the anticipated mean
           shift of $2c\,(\mu - \mu')$. (2 marks)
        2. The generation's improvements are {vectors(improvements)}. Find the standard-deviation
           ratio, and the new $c$. The ratio's threshold is 1, and the multiplier changes by factors
           of 0.9. (4 marks)
        3. How many generations without an improvement would then bring $c$ back to 1? (1 mark)
        4. Why is only a part of the offspring shifted? (2 marks)
        """,
        answer=rf"""
        1. The offspring is $\mu + Lz = {vector(drawn)}$ (1 mark). The shift is ${vector(shift)}$,
           which takes it to ${vector(drawn + shift)}$ (1).
        2. The improvements have the mean $\bar x = {vector(improvements.mean(axis=0))}$, so
           $\bar x - \mu = {vector(offset)}$ (1). Solving $Lz = \bar x - \mu$ gives
           $z = {vector(standardised)}$ (1), and the ratio is the largest entry in size, {ratio:g}
           (1). It exceeds 1, so $c$ becomes ${multiplier}/0.9 = {multiplier / 0.9:.2f}$ (1).
           Dividing each variable by its own standard deviation ignores the correlation, and
           wrongly gives a ratio below 1.
        3. The least $k$ with ${multiplier / 0.9:.2f} \times 0.9^k \le 1$ is {failures} (1).
        4. On a slope, shifted and unshifted offspring are then selected together, and the two
           groups stretch the next fit along the direction of travel (1). Near an optimum the
           shifted ones overshoot, and the others carry on the search (1).
        """,
    )


QUESTIONS = [
    maximum_likelihood,
    fit_and_sample,
    too_few_solutions,
    travel,
    two_remedies,
    amalgam_step,
]
