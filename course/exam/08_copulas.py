"""Week 8: copulas."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np
from packs.exam import Question
from scipy.special import ndtr, ndtri

from edalib.models import copulas


def _listed(numbers: Iterable[float], form: str = "g") -> str:
    return ", ".join(format(number, form) for number in numbers)


def kendalls_tau() -> Question:
    """Fitting a copula from ranks."""
    names = "ABCDEF"
    x = np.array([0.2, 0.9, 1.1, 2.5, 4.0, 7.3])
    y = np.array([3.0, 1.0, 20.0, 8.0, 5.0, 60.0])
    pairs = list(combinations(range(len(x)), 2))
    discordant = [names[i] + names[j] for i, j in pairs if (x[i] - x[j]) * (y[i] - y[j]) < 0]
    concordant = len(pairs) - len(discordant)
    tau = (concordant - len(discordant)) / len(pairs)
    assert np.isclose(tau, copulas.kendall(np.column_stack([x, y]))[0, 1])
    rho, theta = np.sin(np.pi * tau / 2), 2 * tau / (1 - tau)
    assert np.isclose(theta, copulas.Clayton.from_tau(tau).theta)
    ranks = y.argsort().argsort() + 1
    return Question(
        8,
        text=rf"""
        Selection has kept these solutions.

        | | {" | ".join(names)} |
        | --- |{" --- |" * len(names)}
        | $x$ | {" | ".join(f"{value:g}" for value in x)} |
        | $y$ | {" | ".join(f"{value:g}" for value in y)} |

        1. Give the pseudo-observations of $y$. Why is the divisor not {len(y)}? (2 marks)
        2. Find Kendall's tau. (2 marks)
        3. Fit a normal copula, for which $\tau = \frac{{2}}{{\pi}} \arcsin \rho$, and a Clayton
           copula, for which $\tau = \theta / (\theta + 2)$. (2 marks)
        4. What is $\rho$ if $y$ is replaced by $\ln y$? And if it is replaced by $-y$? (2 marks)
        """,
        answer=rf"""
        1. They are {", ".join(f"{rank}/{len(y) + 1}" for rank in ranks)} (1 mark). Dividing by
           {len(y)} would give the greatest value $u = 1$, and an infinite normal score (1 mark).
        2. Of the {len(pairs)} pairs, {", ".join(discordant)} are discordant (1 mark). So
           $\tau = ({concordant} - {len(discordant)}) / {len(pairs)} = {tau:.3f}$ (1 mark).
        3. $\rho = \sin(\pi\tau/2) = {rho:.3f}$ (1 mark), and
           $\theta = 2\tau / (1 - \tau) = {theta:g}$ (1 mark).
        4. The logarithm keeps the ranks, so $\rho = {rho:.3f}$ (1 mark). Negation exchanges the
           concordant and discordant pairs, so $\rho = {-rho:.3f}$ (1 mark).
        """,
    )


def one_offspring() -> Question:
    """Sampling an offspring."""
    tau, first_draw, second_draw = -1 / 3, 0.8, 1.5
    low, high, mean = 2, 12, 4
    rho = np.sin(np.pi * tau / 2)
    rest = np.sqrt(1 - rho**2)
    scores = np.array([first_draw, rho * first_draw + rest * second_draw])
    factor = np.linalg.cholesky([[1, rho], [rho, 1]]).T
    assert np.allclose(scores, np.array([first_draw, second_draw]) @ factor)
    u = ndtr(scores)
    first, second = low + (high - low) * u[0], -mean * np.log(1 - u[1])
    grid = np.array([0.7, 0.8, 0.9, 1.0, 1.5])
    assert np.abs(scores[:, None] - grid).min(axis=1).max() < 0.005
    return Question(
        9,
        text=rf"""
        A model joins two variables by a normal copula with Kendall's $\tau = -1/{-1 / tau:g}$. The
        margin of $x_1$ is uniform between {low} and {high}. That of $x_2$ has the distribution
        function $F_2(x) = 1 - e^{{-x/{mean}}}$, for $x \ge 0$. The values of $\Phi$ at
        {_listed(grid)} are {_listed(ndtr(grid), ".3f")}.

        1. Find the correlation $\rho$, and the upper triangular $U$ with $U^\top U = R$. (3 marks)
        2. Turn the independent standard normal numbers $w = ({first_draw}, {second_draw})$ into an
           offspring. (4 marks)
        3. A colleague says: "The copula is normal, so the offspring are normally distributed, and
           their Kendall's tau will depend on the margins." Correct both claims. (2 marks)
        """,
        answer=rf"""
        1. $\rho = \sin(\pi\tau/2) = {rho:.1f}$ (1 mark). The first row of $U$ is $(1, {rho:.1f})$
           (1 mark), and the second is $(0, \sqrt{{1 - \rho^2}}) = (0, {rest:.3f})$ (1 mark).
        2. The scores are $z = wU = ({_listed(scores, ".2f")})$ (1 mark), so
           $u = ({_listed(u, ".3f")})$ (1 mark). Then $x_1 = {low} + {high - low} u_1 = {first:.1f}$
           (1 mark), and $x_2 = -{mean} \ln(1 - u_2) = {second:.1f}$ (1 mark).
        3. Only the scores are normal; the offspring have the uniform and exponential margins
           (1 mark). Quantile functions keep values in order, so tau is that of the copula, whatever
           the margins (1 mark).
        """,
    )


def tails() -> Question:
    """Tail dependence."""
    theta, q = 2, 0.1
    both = (2 * q**-theta - 1) ** (-1 / theta)
    below = (2 * (1 - q) ** -theta - 1) ** (-1 / theta)
    assert np.isclose(both, copulas.Clayton(theta).cdf(ndtri(q), ndtri(q)))
    above = 1 - 2 * (1 - q) + below
    assert above < both
    return Question(
        9,
        text=rf"""
        Clayton's copula is $C(u, v) = (u^{{-\theta}} + v^{{-\theta}} - 1)^{{-1/\theta}}$. Let
        $\theta = {theta}$.

        1. Show that its first margin is uniform. (1 mark)
        2. Given that one variable is among its lowest {q:.0%}, how probable is it that the other
           is too? What would independence give? (2 marks)
        3. Find the limit of this probability as the tail narrows to nothing. (2 marks)
        4. Given that one variable is among its highest {q:.0%}, how probable is it that the other
           is too? (3 marks)
        5. Describe a set of good solutions that this copula would suit. (1 mark)
        """,
        answer=rf"""
        1. $P(U \le u) = C(u, 1) = (u^{{-\theta}})^{{-1/\theta}} = u$ (1 mark).
        2. $C({q}, {q}) = {both:.4f}$, and dividing by {q} gives {both / q:.3f} (1 mark).
           Independence would give {q} (1 mark).
        3. $C(q, q)/q = (2 - q^\theta)^{{-1/\theta}}$ (1 mark), which tends to
           $2^{{-1/\theta}} = {2 ** (-1 / theta):.3f}$ (1 mark).
        4. Both exceed ${1 - q:g}$ with probability
           $1 - 2 \times {1 - q:g} + C({1 - q:g}, {1 - q:g})$
           (1 mark). Here $C = {below:.4f}$, which gives {above:.4f} (1 mark). Dividing by {q} gives
           {above / q:.2f}, much less than in the lower tail (1 mark).
        5. A rising valley that is narrow where both variables are small, and wide where both are
           large (1 mark).
        """,
    )


def kernel_margin() -> Question:
    """A kernel margin."""
    values = np.array([1.0, 2.0, 4.0, 7.0, 11.0])
    count, deviation = len(values), values.std(ddof=1)
    lower, upper = np.percentile(values, [25, 75])
    robust = (upper - lower) / 1.34
    assert robust < deviation
    bandwidth = 0.9 * robust * count**-0.2
    variance = values.var() + bandwidth**2
    assert variance > deviation**2
    distances = (values.min() - values) / bandwidth
    beyond = ndtr(distances).mean()
    fitted = copulas.KernelMargins().fit(values[:, None])
    assert np.isclose(beyond, ndtr(fitted.scores(values[:1, None])).item(), atol=0.002)
    grid = np.sort(np.abs(distances[1:]))
    return Question(
        9,
        text=rf"""
        The selected values of a variable are {_listed(values)}. Their quartiles are {lower:g} and
        {upper:g}. A kernel margin has the bandwidth
        $b = 0.9 \min(s, \text{{IQR}}/1.34) N^{{-1/5}}$,
        where $s$ is the standard deviation with the divisor $N - 1$.

        1. Find $b$. (3 marks)
        2. Derive the variance of the margin, and compare it with $s^2$. (3 marks)
        3. How probable is an offspring below {values.min():g}? The values of $\Phi$ at
           {_listed(grid, ".2f")} are {_listed(ndtr(grid), ".3f")}. (2 marks)
        4. The optimum is at −3. Why can an EDA with empirical margins never reach it? (1 mark)
        """,
        answer=rf"""
        1. $s = {deviation:.2f}$ (1 mark), and IQR/1.34 = {robust:.2f} is smaller (1 mark). So
           $b = 0.9 \times {robust:.2f} \times {count**-0.2:.3f} = {bandwidth:.2f}$ (1 mark).
        2. A draw is a uniformly chosen value plus independent noise of variance $b^2$, so the two
           variances add (1 mark). The chosen value has the variance
           $(N - 1) s^2 / N = {values.var():.1f}$ (1 mark). The sum is {variance:.1f}, which is
           {variance / deviation**2 - 1:.0%} more than $s^2 = {deviation**2:.1f}$ (1 mark).
        3. The kernels give {_listed(ndtr(distances), ".3f")} (1 mark), whose mean is {beyond:.2f}
           (1 mark).
        4. Empirical margins give no value outside the range of the selected ones, so that range
           can only contract (1 mark).
        """,
    )


def contradiction() -> Question:
    """Correlations that contradict each other."""
    tau, floor = 0.4, -0.5
    rho = np.sin(np.pi * -tau / 2)
    matrix = np.full((3, 3), rho) + (1 - rho) * np.eye(3)
    variance, eigenvalue = matrix.sum(), 1 + 2 * rho
    eigenvalues, vectors = np.linalg.eigh(matrix)
    assert np.allclose(eigenvalues, [eigenvalue, 1 - rho, 1 - rho]) and eigenvalue < 0
    raised = (vectors * eigenvalues.clip(0)) @ vectors.T
    assert np.allclose(raised, matrix - eigenvalue / 3)
    assert np.isclose(raised[0, 1] / raised[0, 0], floor)
    return Question(
        8,
        text=rf"""
        A model of three variables is to have Kendall's $\tau = {-tau}$ for every pair, under a
        normal copula.

        1. Find the correlation of each pair of normal scores. (1 mark)
        2. Compute the variance of $z_1 + z_2 + z_3$. What follows? (2 marks)
        3. The vector $(1, 1, 1)/\sqrt{{3}}$ is an eigenvector of $R$, and the other two eigenvalues
           are positive. Repair $R$ as GCEDA does: raise the negative eigenvalue to 0, and scale the
           diagonal back to 1. (4 marks)
        4. What is the risk in sampling from the repaired matrix? (1 mark)
        """,
        answer=rf"""
        1. $\rho = \sin(\pi\tau/2) = {rho:.3f}$ (1 mark).
        2. It is $3 + 6\rho = {variance:.2f}$ (1 mark). A variance cannot be negative, so no normal
           copula has these correlations (1 mark).
        3. The eigenvalue is $1 + 2\rho = {eigenvalue:.3f}$ (1 mark). Raising it adds
           ${-eigenvalue:.3f}\, v v^\top$, where $v$ is the eigenvector, and so adds
           {-eigenvalue / 3:.3f} to every entry (1 mark). The diagonal becomes {raised[0, 0]:.3f}
           and the other entries ${raised[0, 1]:.3f}$ (1 mark). After scaling, every correlation is
           ${floor}$ (1 mark).
        4. The sum of the scores now has no variance. All offspring lie on one surface, and the
           search may stall if the optimum is not on it (1 mark).
        """,
    )


def critical_population() -> Question:
    """Comparing at the critical population."""
    sizes = {"product": 120, "normal": 480}
    generations = {"product": 50, "normal": 45}
    n, success, runs = 12, 0.97, 30
    own = {name: sizes[name] * generations[name] for name in sizes}
    common = max(sizes.values())
    shared = {name: common * generations[name] for name in sizes}
    assert own["product"] < own["normal"] and shared["normal"] < shared["product"]
    return Question(
        8,
        text=f"""
        On a function of {n} variables, an EDA with the product copula has a critical population of
        {sizes["product"]}, and evaluates {generations["product"]} generations. With a normal copula
        the figures are {sizes["normal"]} and {generations["normal"]}. Both have normal margins.
        Assume that a larger population leaves the generations unchanged.

        1. Count the parameters of each model. (2 marks)
        2. Which needs fewer evaluations if both have a population of {common}? Which if each has
           its critical population? Which comparison is the fair one? (3 marks)
        3. A size passes if {runs} runs of {runs} succeed. How probable is that if a run succeeds
           with probability {success}? What follows for a published critical population? (2 marks)
        4. The optimum is at the centre of the bounds. What weakness may that hide? (1 mark)
        """,
        answer=rf"""
        1. The margins have {2 * n} parameters, which is all for the product copula (1 mark). The
           normal copula adds {n * (n - 1) // 2} correlations, making {2 * n + n * (n - 1) // 2}
           (1 mark).
        2. At the common size the normal copula wins, with {shared["normal"]:,} against
           {shared["product"]:,} (1 mark). At their own sizes the product copula wins, with
           {own["product"]:,} against {own["normal"]:,} (1 mark). The second is fair, since the
           common size makes the simpler model pay for individuals that it does not need (1 mark).
        3. It is ${success}^{{{runs}}} = {success**runs:.2f}$ (1 mark). The same size may pass or
           fail, so a critical population is a noisy measurement, and no guarantee (1 mark).
        4. The first model is already centred on the answer. So the test cannot show whether the
           variance would vanish before the mean had travelled to a distant optimum (1 mark).
        """,
    )


QUESTIONS = [kendalls_tau, one_offspring, tails, kernel_margin, contradiction, critical_population]
