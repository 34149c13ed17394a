"""Week 1: the loop."""

from collections.abc import Iterable
from itertools import combinations
from math import ceil, log

import numpy as np
from packs.exam import Question
from scipy import stats

import edalib
from edalib import Population, models, search


def listed(numbers: Iterable[float]) -> str:
    """Numbers to three significant figures, with commas between them."""
    return ", ".join(f"{number:.3g}" for number in numbers)


def counting_the_cost() -> Question:
    """Counting the cost."""
    sites, seconds, hours, size = 24, 20, 10, 60
    budget = hours * 3600 // seconds
    years = 2**sites * seconds / (365 * 24 * 3600)
    return Question(
        5,
        text=rf"""
        A town may build a bus stop at any of {sites} sites. A simulator takes {seconds} seconds to
        turn a plan into the mean journey time, and can be used for {hours} hours.

        1. Say what a solution, the search space and the objective are. (2 marks)
        2. How many years would it take to evaluate every solution? (1 mark)
        3. What is the budget? How many generations can an EDA with {size} individuals and as
           many offspring make, after its first population? (2 marks)
        """,
        answer=rf"""
        1. A solution is {sites} bits, which say where stops are built, and the search space is
           the set of all $2^{{{sites}}}$ of them (1 mark). The objective is the simulated journey
           time, which is minimised (1).
        2. {2**sites:,} evaluations of {seconds} seconds take {years:.1f} years (1).
        3. The budget is ${hours} \times 3600 / {seconds} = {budget}$ evaluations (1). That
           pays for {budget // size} populations, and so for {budget // size - 1} generations after
           the first population (1).
        """,
    )


def generation_on_bits() -> Question:
    """A generation of UMDA."""
    rows = ["0110", "1010", "0001", "1101", "0100", "1100", "0011", "1001"]
    profits, uniform = np.array([5, 3, -4, 2]), np.array([0.62, 0.81, 0.07, 0.44])
    bits = np.array([list(row) for row in rows], np.uint8)
    values = bits @ profits
    ranked = np.argsort(-values)
    assert values[ranked[3]] > values[ranked[4]]
    kept = ranked[:4]
    p = bits[kept].mean(axis=0)
    offspring = (uniform < p).astype(int)
    optimum = (profits > 0).astype(int)
    factors = np.where(optimum, p, 1 - p)
    assert p[2] == 0 and optimum[2] == 0 and p @ profits == values[kept].mean()

    rng = np.random.default_rng(0)
    weights = search.Truncation(0.5)(-values, rng)
    model = models.Univariate().prior(edalib.Binary(4))
    model = model.fit(Population.of(bits, -values), weights, rng)
    assert np.allclose(model.probabilities[:, 1], p)
    return Question(
        9,
        text=rf"""
        UMDA maximises $f(x) = {profits[0]} x_1 {profits[1]:+} x_2 {profits[2]:+} x_3
        {profits[3]:+} x_4$. Its population is {", ".join(rows)}.

        1. Evaluate the population, and select its better half. (2 marks)
        2. Fit the probability vector. (2 marks)
        3. Sample an offspring with the uniform random numbers {listed(uniform)}. A bit is 1 if
           its number is below its probability. (1 mark)
        4. Find the optimum, and the probability that an offspring equals it. (2 marks)
        5. One bit can never change again. Which, and does it matter here? (2 marks)
        """,
        answer=rf"""
        1. The values are ${listed(values)}$ (1 mark). We select
           {", ".join(rows[i] for i in kept)} (1).
        2. The counts of ones are {listed(bits[kept].sum(axis=0))} (1), so
           $p = ({listed(p)})$ (1).
        3. The offspring is {"".join(map(str, offspring))} (1).
        4. The optimum has a one wherever the coefficient is positive:
           {"".join(map(str, optimum))} (1). Its probability is the product of {listed(factors)},
           which is {factors.prod():.3f} (1). The third factor is $1 - p_3$.
        5. Since $p_3 = 0$, every offspring has $x_3 = 0$, and so does every later selection (1).
           It does no harm here, because that is the optimum's value (1).
        """,
    )


def generation_on_reals() -> Question:
    """A generation on real numbers."""
    points = np.array([[-1, 3], [7, 0], [5, 5], [-3, 5], [5, 3], [0, -2], [-1, 5], [8, 9]], float)
    centre, normal = np.array([3, 4]), np.array([0.4, -0.7])
    values = ((points - centre) ** 2).sum(axis=1)
    selected = points[np.argsort(values, kind="stable")[:4]]
    mean, deviation = selected.mean(axis=0), selected.std(axis=0)
    offspring = mean + deviation * normal
    value = ((offspring - centre) ** 2).sum()
    edge = selected[:, 0].max()
    z = (edge - mean[0]) / deviation[0]
    assert value < values.min()

    rng = np.random.default_rng(0)
    weights = search.Truncation(0.5)(values, rng)
    model = models.IndependentGaussian().fit(Population.of(points, values), weights, rng)
    assert np.allclose(model.mean, mean) and np.allclose(model.deviation, deviation)
    return Question(
        8,
        text=rf"""
        UMDAc minimises $f(x) = (x_1 - {centre[0]})^2 + (x_2 - {centre[1]})^2$. Its population is
        ${", ".join(f"({listed(point)})" for point in points)}$.

        1. Select the better half. (2 marks)
        2. Fit the model by maximum likelihood. (2 marks)
        3. Sample an offspring with the standard normal numbers $z = ({listed(normal)})$. Is it
           better than every individual so far? (2 marks)
        4. With what probability is an offspring's $x_1$ greater than that of every selected
           individual? Why is it useful that this is not zero? A standard normal number exceeds
           {z:g} with probability {stats.norm.sf(z):.3f}. (2 marks)
        """,
        answer=rf"""
        1. The values are {listed(values)} (1 mark). We select
           ${", ".join(f"({listed(point)})" for point in selected)}$ (1).
        2. The means are $\mu = ({listed(mean)})$ (1). Dividing by $N = {len(selected)}$, the
           variances are {listed(deviation**2)}, so $\sigma = ({listed(deviation)})$ (1).
        3. $x_i = \mu_i + \sigma_i z_i$ gives $({listed(offspring)})$ (1). Its value is
           {value:.2f}, which beats the best so far, {values.min():g} (1).
        4. The greatest selected $x_1$ is {edge:g}, and $({edge:g} - \mu_1)/\sigma_1 = {z:g}$, so
           the probability is {stats.norm.sf(z):.3f} (1). The search can therefore travel beyond
           the solutions that it has selected, as it must if the optimum lies outside them (1).
        """,
    )


def selection_weights() -> Question:
    """Three rules of selection."""
    values, bit, bonus = np.array([14, 3, 2, 1]), np.array([1, 0, 1, 0]), 1000
    size = len(values)
    contests = list(combinations(range(size), 2))
    winners = [max(pair, key=lambda one: values[one]) for pair in contests]
    tournament = size * np.bincount(winners, minlength=size) / len(contests)
    rng = np.random.default_rng(0)
    truncation = search.Truncation(0.5)(-values, rng)
    proportional = size * values / values.sum()
    assert np.allclose(proportional, search.Proportional(0)(-values.astype(float), rng))
    fitted = [np.average(bit, weights=own) for own in (truncation, proportional, tournament)]
    shifted = np.average(bit, weights=values + bonus)
    assert abs(shifted - bit.mean()) < 0.01
    return Question(
        8,
        text=rf"""
        Four individuals have the values {listed(values)}, which are maximised. Their first bits are
        {listed(bit)}. Find each individual's weight, and the fitted probability $p_1$, under:

        1. truncation to the better half; (1 mark)
        2. proportional selection with a baseline of zero, scaled to a total of {size}; (2 marks)
        3. {size} tournaments, each between two different individuals chosen uniformly. Use the
           expected weights. (3 marks)
        4. The objective is changed by adding {bonus} to every value. Which of your answers
           change, and what does that do to the search? (2 marks)
        """,
        answer=rf"""
        In each case $p_1$ is the weighted mean of the first bits.

        1. The weights are {listed(truncation)}, so $p_1 = {fitted[0]:.3g}$ (1 mark).
        2. The values add up to {values.sum()}, so the weights are {listed(proportional)} (1),
           and $p_1 = {fitted[1]:.3g}$ (1).
        3. Of the {len(contests)} possible pairs, the individuals win
           {listed(np.bincount(winners, minlength=size))} (1). Over {size} tournaments the expected
           weights are {listed(tournament)} (1), so $p_1 = {fitted[2]:.3g}$ (1).
        4. Only (b) changes, since the others use the order of the values alone (1). It gives
           $p_1 = {shifted:.3f}$, almost the {bit.mean():g} of the unselected population, so the
           search nearly stalls (1).
        """,
    )


def replacement_rules() -> Question:
    """Who survives."""
    parents, offspring = [3, 5, 11, 14], [4, 8, 9, 16]
    elitist = sorted([min(parents), *sorted(offspring)[:-1]])
    plus = sorted(parents + offspring)[: len(parents)]
    assert min(parents) < min(offspring)
    return Question(
        5,
        text=rf"""
        In a **minimisation**, the parents have the values {listed(parents)}, and their offspring
        have {listed(offspring)}.

        1. Give the values of the next population under generational replacement, under elitist
           replacement with one elite, and under plus replacement. (3 marks)
        2. The run ends here, after generational replacement, and no earlier solution was better
           than these. Which value should it report? (1 mark)
        3. Give one drawback of plus replacement. (1 mark)
        """,
        answer=rf"""
        1. Generational replacement gives {listed(offspring)} (1 mark). Elitist replacement gives
           {listed(elitist)} (1). Plus replacement gives {listed(plus)} (1).
        2. It reports {min(parents)}, the best value ever evaluated, although that solution has
           left the population (1).
        3. It is a second round of selection, so the population loses its variety sooner and may
           converge prematurely. Also accept that, under noise, a lucky value stays for good (1).
        """,
    )


def losing_a_value() -> Question:
    """Losing a value."""
    n, selected, p, risk, count = 40, 5, 0.55, 0.01, 1
    one_bit = (1 - p) ** selected
    any_bit = 1 - (1 - one_bit) ** n
    needed = ceil(log(risk / n) / log(1 - p))
    assert n * (1 - p) ** needed <= risk < n * (1 - p) ** (needed - 1)
    floor = count / (selected + 2 * count)
    perfect = (1 - floor) ** n
    assert perfect < 0.01
    return Question(
        9,
        text=rf"""
        UMDA selects $N = {selected}$ individuals on OneMax with {n} bits. Assume that in the first
        generation each bit of each selected individual is 1 with probability {p}, independently.

        1. Find the probability that a given $p_i$ becomes 0, and that at least one does.
           (3 marks)
        2. Why can the run never find the optimum after that? (1 mark)
        3. Find the least $N$ for which the expected number of such bits is at most {risk}.
           (2 marks)
        4. We keep $N = {selected}$, and use Laplace's correction, $p_i = (c_i + 1)/(N + 2)$,
           where $c_i$ counts the ones. What is the greatest probability that the model can give to
           the optimum? Is this a good remedy here? (3 marks)
        """,
        answer=rf"""
        1. All selected individuals must have a zero there, which has the probability
           ${1 - p:.2f}^{{{selected}}} = {one_bit:.4f}$ (1 mark). No bit is lost with probability
           $(1 - {one_bit:.4f})^{{{n}}}$ (1), so at least one is with probability {any_bit:.2f} (1).
        2. No offspring has a one there, so every later frequency is 0 too (1).
        3. We need ${n} \times {1 - p:.2f}^N \le {risk}$ (1), so
           $N \ge {log(risk / n) / log(1 - p):.1f}$, and the least is {needed} (1).
        4. No probability can exceed ${selected + count}/{selected + 2 * count}$ (1), so the
           optimum has at most that to the power {n}, which is {perfect:.4f} (1). No value is lost,
           but even the best model gets {n * floor:.1f} bits wrong on average. The correction is too
           strong for so small an $N$; it is better to add less than 1 to each count, or to
           select more individuals (1).
        """,
    )


QUESTIONS = [
    counting_the_cost,
    generation_on_bits,
    generation_on_reals,
    selection_weights,
    replacement_rules,
    losing_a_value,
]
