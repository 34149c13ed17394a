"""Week 2: independent variables."""

from collections.abc import Iterable
from math import ceil, log

import numpy as np
from packs.exam import Question
from scipy import stats

import edalib
from edalib import Population, models


def listed(numbers: Iterable[float]) -> str:
    """Numbers to three significant figures, with commas between them."""
    return ", ".join(f"{number:.3g}" for number in numbers)


def three_updates() -> Question:
    """Three updates from one sample."""
    old, rate, size = np.array([0.6, 0.4, 0.8, 0.3]), 0.25, 20
    rows, values = ["1010", "0110", "1011", "0010"], np.array([7.0, 9.0, 12.0, 4.0])
    bits = np.array([list(row) for row in rows], int)
    kept = np.argsort(-values)[:2]
    frequencies = bits[kept].mean(axis=0)
    by_pbil = (1 - rate) * old + rate * frequencies
    winner, loser = (0, 1) if values[0] > values[1] else (1, 0)
    step = bits[winner] - bits[loser]
    (fixed,) = np.flatnonzero(frequencies % 1 == 0)
    assert 0 < by_pbil[fixed] < 1

    model = models.Univariate().prior(edalib.Binary(4))
    selected = Population.of(bits[kept].astype(np.uint8), -values[kept])
    model = model.fit(selected, np.ones(2), np.random.default_rng(0))
    assert np.allclose(model.probabilities[:, 1], frequencies)
    return Question(
        7,
        text=rf"""
        The vector $p = ({listed(old)})$ produces the solutions {", ".join(rows)}, whose values are
        {listed(values)}. We maximise. Find the next vector of:

        1. UMDA, which selects the better half; (2 marks)
        2. PBIL, with the same selection and the learning rate {rate}; (2 marks)
        3. the compact GA with $K = {size}$, which sees only the first two solutions. (2 marks)
        4. Which algorithm has just made a decision that it can never undo? (1 mark)
        """,
        answer=rf"""
        1. It selects {" and ".join(rows[i] for i in kept)} (1 mark), and adopts their frequencies,
           $q = ({listed(frequencies)})$ (1).
        2. The rule is ${1 - rate}\,p + {rate}\,q$ (1), which gives $({listed(by_pbil)})$ (1).
        3. The winner is {rows[winner]}, and winner minus loser is $({listed(step)})$ (1). Adding
           $1/{size}$ of that gives $({listed(old + step / size)})$ (1).
        4. UMDA has, since its $p_{fixed + 1}$ is now {frequencies[fixed]:g}, and the other value
           will never be sampled again (1).
        """,
    )


def speed_of_pbil() -> Question:
    """How fast PBIL can learn."""
    rate, goal, size = 0.05, 0.99, 40
    exact = log(2 * (1 - goal)) / log(1 - rate)
    p, generations = 0.5, 0
    while p < goal:
        p, generations = (1 - rate) * p + rate, generations + 1
    assert generations == ceil(exact)
    return Question(
        6,
        text=rf"""
        PBIL starts a bit at $p_0 = 1/2$, and has the learning rate $\alpha$. Suppose that in every
        generation all selected solutions have a one in this bit.

        1. Show that after $t$ generations $p_t = 1 - \frac12 (1 - \alpha)^t$. (2 marks)
        2. With $\alpha = {rate}$ and {size} solutions in each generation, how many generations
           and evaluations does $p_t$ need to reach {goal}? (2 marks)
        3. Could a larger sample shorten the number of generations? What is gained in return for
           so small a rate? (2 marks)
        """,
        answer=rf"""
        1. The update is $p_{{t+1}} = (1 - \alpha)\,p_t + \alpha$, so
           $1 - p_{{t+1}} = (1 - \alpha)(1 - p_t)$ (1 mark). Apply this $t$ times to
           $1 - p_0 = 1/2$ (1).
        2. We need ${1 - rate}^t \le {2 * (1 - goal):.2f}$, so $t \ge {exact:.1f}$ (1). That is
           {generations} generations, and {generations * size:,} evaluations (1).
        3. It could not, since the selected frequency is already as high as it can be (1). The
           small rate protects against drift: a neutral bit's lifetime is of the order of
           $\mu/\alpha^2$ with $\mu$ solutions selected, while this time grows only as
           $1/\alpha$. The mark is for naming drift, and does not need these orders (1).
        """,
    )


def planning_for_drift() -> Question:
    """Planning for drift."""
    mu, start, wait, fraction = 5, 0.4, 30, 0.8
    lost = stats.binom.pmf([0, mu], mu, start)
    following = np.arange(mu + 1) / mu
    diversity = stats.binom.pmf(np.arange(mu + 1), mu, start) @ (following * (1 - following))
    assert np.isclose(diversity, (1 - 1 / mu) * start * (1 - start))
    bound = 1 / (1 - fraction ** (1 / wait))
    return Question(
        9,
        text=rf"""
        UMDA selects $\mu$ solutions, which are the better half of its population. A neutral bit has
        the frequency $p$, and $p'$ is its frequency one generation later.

        1. For $\mu = {mu}$ and $p = {start}$, find the probability that one of the bit's values
           is lost in that generation. (2 marks)
        2. Give the mean and the variance of $p'$, and from them find $\mathrm{{E}}[p'(1 - p')]$.
           Evaluate it for the numbers of part 1. (4 marks)
        3. A bit stays neutral for {wait} generations. What is the smallest even population that
           keeps {fraction:.0%} of its expected diversity $p(1 - p)$ for so long? (3 marks)
        """,
        answer=rf"""
        1. The selected bits must be all zeros or all ones (1 mark). That has the probability
           ${1 - start}^{mu} + {start}^{mu} = {lost[0]:.4f} + {lost[1]:.4f} = {lost.sum():.3f}$ (1).
        2. As a mean of $\mu$ independent bits, $p'$ has the mean $p$ and the variance
           $p(1 - p)/\mu$ (1). So $\mathrm{{E}}[p'^2] = p^2 + p(1 - p)/\mu$ (1), and
           $\mathrm{{E}}[p' - p'^2] = (1 - 1/\mu)\,p(1 - p)$ (1). Here that is {diversity:.3f} (1).
        3. We need $(1 - 1/\mu)^{{{wait}}} \ge {fraction}$ (1), so
           $\mu \ge 1/(1 - {fraction}^{{1/{wait}}}) = {bound:.1f}$ (1). It must select
           {ceil(bound)}, from a population of {2 * ceil(bound)} (1).
        """,
    )


def drift_of_the_compact_ga() -> Question:
    """Drift in the compact GA."""
    size, steps, factor = 20, 100, 3
    # The exact distribution of the frequency, which lies on a grid of steps 1 / size.
    grid = np.arange(size + 1) / size
    move = grid * (1 - grid)
    transitions = np.diag(1 - 2 * move) + np.diag(move[:-1], 1) + np.diag(move[1:], -1)
    diversity = np.linalg.matrix_power(transitions, steps)[size // 2] @ move
    assert np.isclose(diversity, (1 - 2 / size**2) ** steps / 4)
    return Question(
        8,
        text=rf"""
        The compact GA, with steps of $1/K$, has the frequency $p$ in a neutral bit. The winner's
        and the loser's values there are independent, and each is 1 with probability $p$.

        1. Give the probabilities that the frequency rises, falls and stays. (2 marks)
        2. Find the mean and the variance of its change. Deduce that the expected diversity
           $p(1 - p)$ is multiplied by $1 - 2/K^2$ in each step. (3 marks)
        3. With $K = {size}$, and starting from $p = 1/2$, what is the expected diversity after
           {steps} steps? (1 mark)
        4. By about what factor does the number of steps until a value is lost grow, if $K$ is
           multiplied by {factor}? By what factor does UMDA's number of generations until then grow,
           if its population is multiplied by {factor}? (2 marks)
        """,
        answer=rf"""
        1. It rises if the winner has 1 and the loser 0, with probability $p(1 - p)$, and falls
           with the same probability (1 mark). Otherwise, with $1 - 2p(1 - p)$, it stays (1).
        2. The mean change is 0 (1), and its variance is $v = 2p(1 - p)/K^2$ (1). For the new
           frequency, $\mathrm{{E}}[p' - p'^2] = p - p^2 - v = (1 - 2/K^2)\,p(1 - p)$ (1).
        3. It is $\frac14 \times {1 - 2 / size**2}^{{{steps}}} = {diversity:.3f}$ (1).
        4. The lifetime grows as $K^2$, so it is {factor**2} times as long (1). UMDA's grows in
           proportion to the number selected, so it is {factor} times as long (1).
        """,
    )


def deceptive_block() -> Question:
    """A deceptive block."""
    block = np.array([7, 5, 1, 8])
    gains = np.diff(block)
    others = stats.binom.pmf([0, 1, 2], 2, 0.5)
    with_zero, with_one = others @ block[:-1], others @ block[1:]
    gain = np.array([gains[0] - 2 * gains[1] + gains[2], 2 * (gains[1] - gains[0]), gains[0]])
    threshold = np.roots(gain).max()
    peak = block[-1] + (with_zero - with_one) / others[-1]
    assert np.isclose(np.polyval(gain, 0.5), with_one - with_zero)
    assert with_one < with_zero and 0.5 < threshold < 1 and block.argmax() == 3
    return Question(
        10,
        text=rf"""
        A block of three bits is worth {listed(block)} when it has 0, 1, 2, 3 ones. We maximise.

        1. For uniformly random blocks, find the mean value of those whose first bit is 0, and of
           those whose first bit is 1. Is the block deceptive? (3 marks)
        2. Let the other two bits be 1 with probability $p$ each, independently. Find the mean
           gain $g(p)$ from changing the first bit from 0 to 1, and the $p$ above which it is
           positive. (4 marks)
        3. Suppose that each probability moves in the direction of this gain. Where does a very
           large population end, if it starts at $p = 1/2$? (1 mark)
        4. Above what value of the block 111 would the means in (a) favour a one? (2 marks)
        """,
        answer=rf"""
        1. The other bits have 0, 1, 2 ones with the probabilities {listed(others)}. So the means
           are {with_zero:g} with a zero (1 mark), and {with_one:g} with a one (1). They favour a
           zero, although the optimum is 111, so the block is deceptive (1).
        2. The change gains ${listed(gains)}$ when the others have 0, 1, 2 ones (1). So
           $g(p) = {gains[0]}(1 - p)^2 {gains[1]:+} \cdot 2p(1 - p) {gains[2]:+} p^2$ (1), which is
           ${gain[0]} p^2 {gain[1]:+} p {gain[2]:+}$ (1). It is positive for
           $p > {threshold:.3f}$ (1).
        3. It starts below the threshold and moves further down, so it ends at 000 (1).
        4. The gap of {with_zero - with_one:g} must be closed, and 111 enters the second mean
           with the weight {others[-1]:g} (1). Its value must exceed {peak:g} (1).
        """,
    )


def choosing_the_groups() -> Question:
    """Choosing the groups."""
    rows = ["1111", "1100", "0011", "0000", "1100", "0011", "0000", "1100"]
    bits = np.array([list(row) for row in rows], int)
    n = bits.shape[1]
    divisions = [[[0], [1], [2], [3]], [[0, 1], [2, 3]], [[0, 2], [1, 3]]]
    factors = [[bits[:, group].all(axis=1).mean() for group in own] for own in divisions]
    single, right, wrong = map(np.prod, factors)
    parameters = [sum(2 ** len(group) - 1 for group in own) for own in divisions]
    assert right > single > wrong and parameters[1] == parameters[2]
    return Question(
        8,
        text=rf"""
        The selected solutions are {", ".join(rows)}, and the optimum is 1111. A model divides the
        bits into independent groups, and keeps the frequency of each pattern of each group.

        1. Find the probability of the optimum with single bits, with the groups
           $\{{x_1, x_2\}}, \{{x_3, x_4\}}$, and with the groups $\{{x_1, x_3\}}, \{{x_2, x_4\}}$.
           (4 marks)
        2. How many free parameters has each of these models? What do the last two show?
           (2 marks)
        3. A colleague proposes a single group of all the bits, "since it can represent any
           distribution". What would the search then do? (2 marks)
        """,
        answer=rf"""
        1. Multiply the frequencies of all ones in the groups (1 mark). Single bits have
           {listed(factors[0])}, which give {single:.4f} (1). The second model has
           {listed(factors[1])}, which give {right:.4f} (1). The third has {listed(factors[2])},
           which give {wrong:.4f} (1).
        2. A group of $k$ bits has $2^k - 1$, so they have {listed(parameters)} (1). The last two
           are equally large, yet one is better than single bits and the other worse: it matters
           *which* bits are grouped (1).
        3. With its {2**n - 1} parameters, the model would merely memorise the selected
           solutions, and every offspring would be a copy of one (1). The search could never try
           anything new, since it is the assumed independence that combines parts (1).
        """,
    )


QUESTIONS = [
    three_updates,
    speed_of_pbil,
    planning_for_drift,
    drift_of_the_compact_ga,
    deceptive_block,
    choosing_the_groups,
]
