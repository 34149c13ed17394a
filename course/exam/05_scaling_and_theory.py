"""Week 5: scaling and theory."""

from itertools import product
from math import isclose, log, sqrt

import numpy as np
from numpy.typing import ArrayLike
from packs.exam import Question

from edalib import problems, theory


def listed(values: ArrayLike) -> str:
    """Numbers in a row, to four significant figures."""
    return ", ".join(f"{value:.4g}" for value in np.ravel(values))


def one_generation() -> Question:
    """One generation of an infinite population."""
    fitness, ones = np.array([[5, 2], [1, 7]]), [0.2, 0.4]
    model = theory.LimitModel(fitness)
    p = model.independent(ones)
    worse = np.array([p[fitness < value].sum() for value in fitness.flat]).reshape(2, 2)
    selected = (2 * worse + p) * p
    first, second = selected[1].sum(), selected[:, 1].sum()
    assert np.allclose(selected, model.select(p))
    assert isclose(first * second, model.step(p)[1, 1])
    assert first * second < p[1, 1] < selected[1, 1]
    return Question(
        9,
        text=rf"""
        The strings 00, 01, 10 and 11 have the fitnesses {listed(fitness)}, which we maximise. UMDA
        has an infinite population, and its bits are 1 with the probabilities {ones[0]} and
        {ones[1]}. It selects by tournaments of two.

        1. Show that the selected distribution is $p^s(x) = (2W(x) + p(x))\, p(x)$, where $W(x)$ is
           the probability of drawing a string that is worse than $x$. (2 marks)
        2. Compute $p^s$ for all four strings. (4 marks)
        3. Find the probability of the optimum in the next generation, and explain the
           change. (3 marks)
        """,
        answer=rf"""
        1. The string $x$ wins if it is drawn with a worse one, in either order, which has the
           probability $2\,p(x)W(x)$ (1 mark), or if it is drawn twice, which has $p(x)^2$ (1).
        2. In the order 00, 01, 10, 11, we have $p$ = {listed(p)} (1), and $W$ = {listed(worse)}
           (1). So $p^s$ = {listed(selected)} (2).
        3. The new probabilities of a one are {first:.4g} and {second:.4g} (1), so 11 gets their
           product, {first * second:.4f} (1). Selection raised it from {p[1, 1]:.4g} to
           {selected[1, 1]:.4g}, but the fit makes the bits independent again, and takes back more
           than that gain (1).
        """,
    )


def stable_corners() -> Question:
    """Which strings can hold an algorithm."""
    fitness = np.array([4, 2, 1, 6, 3, 5, 8, 0]).reshape(2, 2, 2)
    umda = theory.LimitModel(fitness)
    fda = theory.LimitModel(fitness, factors=[(0,), (1, 2)])
    corners = list(product([0, 1], repeat=3))
    optima = umda.local_optima()
    assert optima == [corner for corner in corners if umda.vertex(corner).stable]
    escapes = {
        corner: better
        for corner in optima
        for better in corners
        if better[0] == corner[0] and fitness[better] > fitness[corner]
    }
    assert not any(fda.vertex(corner).stable for corner in escapes)

    def name(corner: tuple[int, ...]) -> str:
        return "".join(map(str, corner))

    ways_out = "; ".join(f"{name(a)} is beaten by {name(b)}" for a, b in escapes.items())
    return Question(
        8,
        text=rf"""
        This function is maximised with an infinite population and tournaments of two.

        | $x$ | {" | ".join(map(name, corners))} |
        | --- |{" --- |" * len(corners)}
        | $f(x)$ | {" | ".join(map(str, fitness.flat))} |

        1. Which strings are stable fixed points of UMDA? State the rule that you use. (3 marks)
        2. The value of {name(max(corners, key=fitness.__getitem__))} is raised to a million.
           Does this change which strings are stable, or their basins? (2 marks)
        3. FDA has the sets $\{{x_1\}}$ and $\{{x_2, x_3\}}$. Name two strings from part 1 that are
           unstable for it, and say why. (3 marks)
        """,
        answer=rf"""
        1. A string is stable if it is strictly better than all the strings one bit away, and
           unstable if one of those is better (1 mark). The stable ones are
           {", ".join(map(name, optima))} (2).
        2. No. Tournaments see only the order of the values (1). The string was already the best, so
           the order, and with it the whole limit model, is unchanged (1).
        3. A string is unstable if a better one differs from it only within one set:
           {ways_out} (2).
           The model keeps the better setting of $(x_2, x_3)$ whole, and selection
           nearly doubles its small probability in every generation (1).
        """,
    )


def mean_fitness() -> Question:
    """The mean fitness under proportional selection."""
    fitness = np.array([[4, 1], [1, 6]])
    umda = theory.LimitModel(fitness, theory.proportional())
    p = umda.independent([0.5, 0.5])
    mean = np.sum(p * fitness)
    variance = np.sum(p * fitness**2) - mean**2
    selected = p * fitness / mean
    after_selection, after_fit = np.sum(selected * fitness), np.sum(umda.step(p) * fitness)
    assert isclose(after_selection, mean + variance / mean) and after_fit < after_selection
    return Question(
        10,
        text=rf"""
        An infinite population has the distribution $p$, and is selected in proportion to a positive
        fitness $f$.

        1. Show that selection raises the mean fitness by $\mathrm{{Var}}_p f / \mathrm{{E}}_p f$.
           (3 marks)
        2. The strings 00, 01, 10 and 11 have the fitnesses {listed(fitness)}, and $p$ is uniform.
           Find the mean fitness before selection, after it, and after UMDA's fit. (4 marks)
        3. A function is a sum of terms on $\{{1, 2, 3\}}$, $\{{3, 4\}}$ and $\{{2, 3, 5\}}$. Show
           that FDA with these sets loses none of the rise. (3 marks)
        """,
        answer=rf"""
        1. Selection gives $p^s(x) = p(x) f(x) / \mathrm{{E}}_p f$ (1 mark), whose mean fitness is
           $\mathrm{{E}}_p f^2 / \mathrm{{E}}_p f$ (1). Now put
           $\mathrm{{E}}_p f^2 = (\mathrm{{E}}_p f)^2 + \mathrm{{Var}}_p f$ (1).
        2. Before selection the mean is {mean:g}, and the variance {variance:g} (1). After it the
           mean is {after_selection:g} (1). The selected probabilities are {listed(selected)}, so
           the bits are 1 with the probabilities {listed(umda.ones(selected))} (1). UMDA's next
           distribution is {listed(umda.step(p))}, with the mean {after_fit:.3f} (1).
        3. The old variables of the later sets are $\{{3\}}$ and $\{{2, 3\}}$, and each lies inside
           the first set: this is the running intersection property (1). They therefore have the
           selected distribution, and drawing the new variables given them makes each set's margin
           right (1). The mean of a term depends only on its set's margin, and the mean of $f$ is
           the sum of the terms' means (1).
        """,
    )


def bisection() -> Question:
    """Searching for a critical population."""
    start, threshold, runs, reliability = 150, 760, 10, 0.85
    trials = [start]
    while trials[-1] < threshold:
        trials.append(2 * trials[-1])
    doublings = len(trials)
    failed, passed = trials[-2:]
    while passed > 1.1 * failed:
        size = round(sqrt(failed * passed))
        trials.append(size)
        failed, passed = (failed, size) if size >= threshold else (size, passed)
    return Question(
        6,
        text=rf"""
        A population *passes* if {runs} runs out of {runs} find the optimum. We double it from
        {start} until it passes. We then bisect at the geometric mean, rounded to a whole number,
        until the smallest pass is at most 10% above the largest failure.

        1. Suppose that exactly the populations of {threshold} or more pass. List the sizes that are
           tried, and give the result. (3 marks)
        2. In truth runs are random. With what probability does a size pass if each of its runs
           succeeds with probability {reliability}? What follows for the way in which we measure and
           report a critical population? (3 marks)
        """,
        answer=rf"""
        1. Doubling tries {listed(trials[:doublings])} (1 mark). Bisection tries
           {listed(trials[doublings:])} (1). The result is {passed}, which is
           {passed / failed - 1:.1%} above the failure at {failed} (1).
        2. The probability is ${reliability}^{{{runs}}} = {reliability**runs:.2f}$ (1). So an
           unreliable size can pass by luck, and the result is a random estimate and no guarantee
           (1). Repeat the whole search with fresh seeds, and report the spread and the number of
           runs that a size had to pass (1).
        """,
    )


def exponents() -> Question:
    """Two exponents."""
    small, large, target = 30, 120, 480
    told, learning = (1_500, 9_600), (9_000, 108_000)
    slopes = [log(last / first) / log(large / small) for first, last in (told, learning)]
    predicted = [own[1] * (target / large) ** b for own, b in zip((told, learning), slopes)]
    interval = (1.55, 2.03)
    assert interval[0] < slopes[1] < 2 < interval[1]
    return Question(
        7,
        text=rf"""
        Two algorithms need these evaluations on traps, each at its critical population.

        | Algorithm | {small} bits | {large} bits |
        | --- | --- | --- |
        | A, which is told the blocks | {told[0]:,} | {told[1]:,} |
        | B, which learns them | {learning[0]:,} | {learning[1]:,} |

        1. Find the exponent $b$ in $c\,n^b$ for each, and predict both costs at {target} bits.
           (4 marks)
        2. Repeated measurements give B's exponent the 95% interval [{interval[0]}, {interval[1]}].
           What is your verdict on the claim that its cost grows more slowly than $n^2$? (1 mark)
        3. Give two reasons why a user of B at {target} bits may need more evaluations than you
           predicted. (2 marks)
        """,
        answer=rf"""
        1. For A, $b = \ln {told[1] / told[0]:g} / \ln {large / small:g} = {slopes[0]:.2f}$
           (1 mark).
           For B, $b = \ln {learning[1] / learning[0]:g} / \ln {large / small:g} = {slopes[1]:.2f}$
           (1). Multiplying the last costs by ${target / large:g}^b$ gives about
           {round(predicted[0], -3):,.0f} and {round(predicted[1], -4):,.0f} (2).
        2. It is inconclusive, because the interval contains 2 (1).
        3. The line may bend beyond the measured sizes, which two points cannot reveal (1). And the
           costs assume the critical population, which a user does not know, and must overshoot or
           search for (1).
        """,
    )


def niches() -> Question:
    """Restricted tournaments on HIFF."""
    window = ["00000000", "00000011", "11110101", "01011010"]
    offspring = ["11111100", "00000001"]
    hiff = problems.hiff(8)
    value = {string: int(hiff(list(map(int, string)))) for string in window + offspring}
    distances = [[sum(a != b for a, b in zip(new, old)) for old in window] for new in offspring]
    rivals = [window[int(np.argmin(own))] for own in distances]
    assert value[offspring[0]] > value[rivals[0]]
    assert min(value[old] for old in window) < value[offspring[1]]
    tied = [old for old, own in zip(window, distances[1]) if own == min(distances[1])]
    assert all(value[offspring[1]] <= value[old] for old in tied)
    return Question(
        8,
        text=rf"""
        In HIFF on eight bits, each aligned block of 1, 2, 4 or 8 bits earns its length if its bits
        are all equal. A window of the population holds these individuals.

        | Individual | {" | ".join(window)} |
        | --- |{" --- |" * len(window)}
        | Value | {" | ".join(str(value[old]) for old in window)} |

        1. Find the values of the offspring {offspring[0]} and {offspring[1]}. (2 marks)
        2. Apply restricted tournament replacement to each offspring separately, with this
           window. (4 marks)
        3. Why is this better on HIFF than letting each offspring replace the worst
           individual? (2 marks)
        """,
        answer=rf"""
        1. Adding up the four levels gives {value[offspring[0]]} and {value[offspring[1]]} (1 mark
           each).
        2. The first offspring has the distances {listed(distances[0])} (1). It meets {rivals[0]},
           is strictly better, and replaces it (1). The second has the distances
           {listed(distances[1])} (1). Its nearest rivals are {" and ".join(tied)}, and it beats
           neither, so it is discarded, although it is better than the worst individual (1).
        3. A block of zeros and a block of ones are equally good until a higher level chooses
           between them, so both must survive (1). Replacing the worst lets one kind crowd out the
           other, whereas here solutions compete only with their like (1).
        """,
    )


QUESTIONS = [one_generation, stable_corners, mean_fitness, bisection, exponents, niches]
