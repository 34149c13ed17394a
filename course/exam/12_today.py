"""Week 12: optimisers today."""

from collections.abc import Iterable
from math import ceil, comb, exp, log, sqrt

import numpy as np
import pandas as pd
from packs.exam import Question
from scipy.stats import gmean

from edalib import study


def table(*rows: Iterable[object]) -> str:
    """A Markdown table whose first row is its heading, indented like the texts below."""
    cells = [[str(cell) for cell in row] for row in rows]
    cells.insert(1, ["---"] * len(cells[0]))
    return "\n        ".join(f"| {' | '.join(row)} |" for row in cells)


def vector(entries: Iterable[float]) -> str:
    """A vector in TeX, with four significant digits at most."""
    return f"({', '.join(f'{entry:.4g}' for entry in entries)})"


def matrix(rows: np.ndarray) -> str:
    """A matrix in TeX, with four significant digits at most."""
    body = r" \\ ".join(" & ".join(f"{entry:.4g}" for entry in row) for row in rows)
    return rf"\begin{{pmatrix}} {body} \end{{pmatrix}}"


def learning_from_steps() -> Question:
    """The mean and the shape in CMA-ES."""
    names = np.array(list("ABCD"))
    mean, sigma, rate = np.array([1, 2]), 2, 0.2
    offspring = np.array([[-1, 4], [5, 4], [1, -2], [5, 0]])
    values = np.array([9, 2, 7, 4])
    weights = np.array([0.75, 0.25])
    best = np.argsort(values)[: len(weights)]
    steps = (offspring[best] - mean) / sigma
    move = weights @ steps
    shape = (weights * steps.T) @ steps
    new = (1 - rate) * np.eye(2) + rate * shape
    centred = np.cov(steps.T, aweights=weights, bias=True)
    assert np.allclose(shape, centred + np.outer(move, move)) and centred[0, 0] == 0
    points = [f"${vector(point)}$" for point in offspring]
    return Question(
        10,
        text=rf"""
        A simplified CMA-ES has the mean $\mu = {vector(mean)}$, the step size $\sigma = {sigma}$
        and the identity matrix as $C$. It minimises, and gives its two best offspring the weights
        {weights[0]} and {weights[1]}.

        {table(["Offspring", *names], ["$x$", *points], ["Value", *values])}

        1. Compute the selected steps $y_k = (x_k - \mu)/\sigma$ and the new mean. (3 marks)
        2. Compute $C' = (1 - c_\mu) C + c_\mu \sum_k w_k y_k y_k^\top$ with $c_\mu = {rate}$.
           (3 marks)
        3. A plain Gaussian EDA would fit the spread of the selected points around their own mean.
           What variance would it give the first variable? What does the comparison show?
           (3 marks)
        4. What changes in parts 1 and 2 if each value is replaced by its cube? (1 mark)
        """,
        answer=rf"""
        1. The best are {" and ".join(names[best])}, with the steps ${vector(steps[0])}$ and
           ${vector(steps[1])}$ (1 mark). Their weighted mean is $\bar y = {vector(move)}$
           (1 mark), so $\mu' = \mu + \sigma \bar y = {vector(mean + sigma * move)}$ (1 mark).
        2. The weighted sum is ${matrix(shape)}$ (2 marks), so $C' = {matrix(new)}$ (1 mark).
        3. Both selected points have $x_1 = {offspring[best[0], 0]}$, so the variance would be 0
           (1 mark), and the EDA could never move along that variable again, although that was
           the direction of progress (1 mark). CMA-ES measures from the old mean, and so raises
           that entry of $C$ from 1 to {new[0, 0]:g} (1 mark).
        4. Nothing changes, since only the order of the values is used (1 mark).
        """,
    )


def path_length() -> Question:
    """The path that controls the step size."""
    rate, damping, effective, length, chi, growth = 0.4, 1.4, 4, 0.9, 3.08, 1000
    gain = sqrt(rate * (2 - rate) * effective)
    steady, alternating = gain * length / rate, gain * length / (2 - rate)
    for sign, limit in (1, steady), (-1, alternating):
        path = 0.0
        for generation in range(100):
            path = (1 - rate) * path + gain * length * sign**generation
        assert np.isclose(abs(path), limit)
    up, down = (exp(rate / damping * (own / chi - 1)) for own in (steady, alternating))
    assert down < 1 < up
    return Question(
        10,
        text=rf"""
        CMA-ES updates its path and its step size by

        $$
        p' = (1 - c)\, p + \sqrt{{c (2 - c) N_\text{{eff}}}}\; \bar z, \qquad
        \sigma' = \sigma \exp\left(\frac{{c}}{{d}}
        \left(\frac{{\lVert p' \rVert}}{{\chi}} - 1\right)\right).
        $$

        Take $c = {rate}$, $d = {damping}$, $N_\text{{eff}} = {effective}$ and $\chi = {chi}$.

        1. Under a random ranking, $\bar z$ is independent of $p$, and its entries have the mean 0
           and the variance $1/N_\text{{eff}}$. Show that if the entries of $p$ have the variance 1,
           so do those of $p'$. Why is that wanted? (3 marks)
        2. Suppose that $\bar z$ is the same vector of length {length} in every generation. Find
           the length at which the path settles, and the factor by which $\sigma$ then changes in
           a generation. How many such generations multiply it by {growth:,}? (4 marks)
        3. Suppose instead that $\bar z$ has that length, but reverses in every generation. Find
           the settled length and the factor, and say why this response is sensible. (3 marks)
        """,
        answer=rf"""
        1. Variances of independent terms add, which gives
           $(1 - c)^2 + c(2 - c) = 1$ (2 marks). A random ranking thus gives a path of the known
           expected length $\chi$, and a longer or shorter one is evidence from selection (1 mark).
        2. The square root is {gain:g}. A settled path has $p' = p$, so its length is
           ${gain:g} \times {length}/{rate} = {steady:g}$ (2 marks). The factor is
           $\exp(({rate}/{damping})({steady:g}/{chi} - 1)) = {up:.3f}$ (1 mark). It takes
           $\log {growth} / \log {up:.3f}$, or about {ceil(log(growth) / log(up))} generations
           (1 mark).
        3. Now $p' = -p$, so the length is ${gain:g} \times {length}/(2 - {rate}) = {alternating:g}$
           (1 mark), and the factor is {down:.3f} (1 mark). Moves that undo each other show that
           the search overshoots, so its steps should shrink (1 mark).
        """,
    )


def swap_tests() -> Question:
    """Finding groups by swaps."""

    def function(x: np.ndarray) -> int:
        return int(x[0] * x[3] + (x[1] - x[2]) ** 2)

    a, b = np.array([1, 4, 2, 3]), np.array([2, 1, 5, 6])
    total, optima = function(a) + function(b), 30
    rows, sums = [], []
    for swapped in [1], [1, 2], [1, 3], [1, 4]:
        mask = np.isin([1, 2, 3, 4], swapped)
        pair = function(np.where(mask, b, a)), function(np.where(mask, a, b))
        rows.append([", ".join(f"$x_{i}$" for i in swapped), *pair])
        sums.append(sum(pair))
    assert [own == total for own in sums] == [False, False, False, True]
    assert rows[-1][1] != function(a)
    roots = sqrt(function(a)) + sqrt(function(b)), sqrt(rows[-1][1]) + sqrt(rows[-1][2])
    assert abs(roots[0] - roots[1]) > 0.1
    return Question(
        8,
        text=rf"""
        A function of four variables has the exact values $f(a) = {function(a)}$ and
        $f(b) = {function(b)}$ at two random points. Swapping some variables between $a$ and $b$
        gives $c$ and $d$.

        {table(["Swapped", "$f(c)$", "$f(d)$"], *rows)}

        1. Show that $f(a) + f(b) = f(c) + f(d)$ if $f$ is a sum of one term in the swapped
           variables and one in the others. (2 marks)
        2. Into which groups does the table suggest that $f$ splits? Which of its conclusions are
           certain? (3 marks)
        3. If each of the two terms has {optima} local optima, how many has $f$? How many must be
           examined at most if the groups are searched in turn? (1 mark)
        4. Repeat the last test for $\sqrt f$. Can the groups still be optimised separately? What
           does this say about the test? (2 marks)
        """,
        answer=rf"""
        1. Write $f = u + v$, with $u$ in the swapped variables. Then $f(c) = u(b) + v(a)$ and
           $f(d) = u(a) + v(b)$, whose sum has the same four terms as $f(a) + f(b)$ (2 marks).
        2. The old pair sums to {total}, and the rows to {", ".join(map(str, sums))} (1 mark). Only
           the last agrees, which suggests one term in $x_1, x_4$ and one in $x_2, x_3$ (1 mark).
           A failed test rules a split out for certain, but a passed one could be a coincidence at
           these points (1 mark).
        3. It has ${optima}^2 = {optima**2}$, but only {2 * optima} need be examined (1 mark).
        4. The sums are {roots[0]:.2f} and {roots[1]:.2f}, so the test fails (1 mark). Yet the root
           keeps the order of all points, so the groups can still be optimised separately. The
           test finds sums, and misses other functions that separate (1 mark).
        """,
    )


def jumps() -> Question:
    """How far to jump, and where."""
    bits, wrong, free, largest, exponent = 40, 3, 8, 5, 1.5
    standard = (1 / bits) ** wrong * (1 - 1 / bits) ** (bits - wrong)
    weights = np.arange(1, largest + 1) ** -exponent
    size = weights[wrong - 1] / weights.sum()
    blind, guided = comb(bits, wrong), comb(free, wrong)
    assert guided / size < blind / size < 1 / standard
    return Question(
        8,
        text=rf"""
        A search on {bits} bits keeps one solution, and is stuck. The only better solution differs
        from it in {wrong} particular bits. In each case, find the expected number of mutants until
        that one is found, supposing that the search does not move meanwhile.

        1. Each bit flips independently with the probability $1/{bits}$. (2 marks)
        2. A size $k$ from 1 to {largest} is drawn with a probability proportional to
           $k^{{-{exponent}}}$, and exactly $k$ different random bits flip. (3 marks)
        3. As in part 2, but the bits are drawn from {free} that seem to do little harm, and these
           include the {wrong}. (1 mark)

        Finally, why should a search that has such estimates still make some uniform jumps?
        (2 marks)
        """,
        answer=rf"""
        The expected number of mutants is one over the probability that a mutant succeeds.

        1. The probability is $(1/{bits})^{wrong} ({bits - 1}/{bits})^{{{bits - wrong}}}$ (1 mark),
           so it takes about {round(1 / standard, -3):,.0f} mutants (1 mark).
        2. The weights sum to {weights.sum():.3f}, so the size is {wrong} with the probability
           ${weights[wrong - 1]:.4f}/{weights.sum():.3f} = {size:.4f}$ (1 mark). One of the
           $\binom{{{bits}}}{{{wrong}}} = {blind}$ sets is right (1 mark), so it takes about
           {round(blind / size, -3):,.0f} mutants (1 mark).
        3. Now one of $\binom{{{free}}}{{{wrong}}} = {guided}$ sets is right, so it takes about
           {round(guided / size, -1):.0f} mutants (1 mark).

        The estimates can be wrong. If a needed bit were thought harmful, the jumps of part 3 would
        never succeed (1 mark). Uniform jumps keep every change possible, and let the estimate be
        corrected (1 mark).
        """,
    )


def reading_a_benchmark() -> Question:
    """Reading a benchmark."""
    budget = 5000
    runs = {"X": [400, None, 600, None, None], "Y": [2200, 1800, 3100, 2400, 3000]}
    speed_ups = np.array([32, 0.5, 0.5, 0.25, 1])
    hits = {name: [own for own in counts if own] for name, counts in runs.items()}
    spent = {name: sum(own or budget for own in counts) for name, counts in runs.items()}
    ert = {name: spent[name] / len(hits[name]) for name in runs}
    for name, counts in runs.items():
        own = pd.DataFrame({"evaluations": budget, "evaluations_to_target": counts})
        assert study.ert(own.assign(problem="f", algorithm=name))["ert"].item() == ert[name]
    cut = 800
    assert max(hits["X"]) < cut < min(hits["Y"])
    restarted = sum(own or cut for own in runs["X"]) / len(hits["X"])
    assert restarted < ert["Y"] < ert["X"] and (1 / speed_ups).mean() > 1
    rows = [[name, *(own or "failed" for own in counts)] for name, counts in runs.items()]
    return Question(
        10,
        text=rf"""
        The table gives the evaluations that two searches needed to reach a target. A failed run
        spent its whole budget of {budget:,}.

        {table(["Run", *range(1, 6)], *rows)}

        1. For each search, compute the mean of the successful runs, and the expected running time
           if a failed run is followed by a new one. Which search is better? (4 marks)
        2. Estimate X's expected running time if each run is cut off after {cut} evaluations. Why
           should this figure be checked on fresh runs? (3 marks)
        3. On five other functions, X's speed-ups over Y are
           {", ".join(f"{own:g}" for own in speed_ups)}. Its author reports their arithmetic mean.
           Compute that, the same figure for Y over X, and the geometric mean. What is a fair
           summary? (3 marks)
        """,
        answer=rf"""
        1. The means of the successes are {np.mean(hits["X"]):,.0f} for X and
           {np.mean(hits["Y"]):,.0f} for Y (1 mark). The expected running time is all the
           evaluations over the number of successes: ${spent["X"]}/{len(hits["X"])} =
           {ert["X"]:.0f}$ for X, and {ert["Y"]:,.0f} for Y (2 marks). By this estimate Y is
           better, since X's mean leaves out the cost of its failures (1 mark).
        2. The successes stay, and each failure now costs {cut}, which gives {restarted:,.0f}
           (2 marks). That would beat Y, but the cut-off was chosen to suit these very runs, and
           they are only five (1 mark).
        3. The arithmetic mean is {speed_ups.mean():.2f} for X over Y, and
           {(1 / speed_ups).mean():.2f} for Y over X, so each seems the faster (1 mark). The
           geometric mean is {gmean(speed_ups):.2f} (1 mark). X is far faster on one function and
           slower on {(speed_ups < 1).sum()}, so no general lead has been shown (1 mark).
        """,
    )


def choosing() -> Question:
    """Choosing an optimiser."""
    evaluations = {"P": 2000, "Q": 8000}
    own_time = {"P": 200, "Q": 10}
    saved = evaluations["Q"] - evaluations["P"]
    extra = evaluations["P"] * own_time["P"] - evaluations["Q"] * own_time["Q"]
    assert saved > 0 and extra > 0
    variables, digits = 15, 3
    return Question(
        9,
        text=rf"""
        1. To reach a target, optimiser P needs {evaluations["P"]:,} evaluations, and spends
           {own_time["P"]} µs of its own on each. Optimiser Q needs {evaluations["Q"]:,}, and
           spends {own_time["Q"]} µs on each. How long must the objective take for P to finish
           first? (2 marks)
        2. A simulator has {variables} real variables that interact strongly, and prints its result
           with {digits} significant digits. You can afford many thousands of runs. Choose among
           line searches along the coordinates, BFGS with finite differences, sep-CMA-ES and
           CMA-ES, with a reason against each that you reject. (4 marks)
        3. A colleague doubts your choice. Give three features that a trial must have to settle the
           matter. (3 marks)
        """,
        answer=rf"""
        1. If the objective takes $t$ µs, P is quicker when
           ${evaluations["P"]}(t + {own_time["P"]}) < {evaluations["Q"]}(t + {own_time["Q"]})$
           (1 mark). That gives $t > {extra}/{saved}$, or {extra / saved:.0f} µs (1 mark).
        2. Choose CMA-ES, which learns the interactions, and needs only the order of points that
           are well apart (1 mark). Line searches assume that the variables do not interact
           (1 mark). BFGS takes tiny steps, which the rounding hides, so it measures no slope
           (1 mark). The diagonal matrix of sep-CMA-ES cannot follow a slanted valley (1 mark).
        3. Give one mark each for any three of these: the same budget and target for all, fixed
           beforehand; several runs with different seeds; failed runs counted; a rank test or an
           interval for the difference; equal effort in tuning each rival; fresh runs or instances
           after any tuning.
        """,
    )


QUESTIONS = [learning_from_steps, path_length, swap_tests, jumps, reading_a_benchmark, choosing]
