"""Week 10: real problems."""

from collections.abc import Iterable

import moocore
import numpy as np
from packs.exam import Question
from scipy.optimize import minimize_scalar
from scipy.stats import norm

from edalib import Population, search


def table(*rows: Iterable[object]) -> str:
    """A Markdown table whose first row is its heading, indented like the texts below."""
    cells = [[str(cell) for cell in row] for row in rows]
    cells.insert(1, ["---"] * len(cells[0]))
    return "\n        ".join(f"| {' | '.join(row)} |" for row in cells)


def feasibility_rules() -> Question:
    """Ranking under two constraints."""
    names = np.array(list("ABCDE"))
    cost = np.array([40, 25, 55, 30, 20])
    stress = np.array([190, 210, 150, 180, 260])
    sag = np.array([3.5, 3.0, 2.0, 6.0, 5.0])
    limits = np.array([200, 4])
    excess = np.maximum(np.column_stack([stress, sag]) - limits, 0)
    raw, relative = excess.sum(axis=1), (excess / limits).sum(axis=1)
    raw_order, relative_order = (names[np.lexsort((cost, own))] for own in (raw, relative))
    ranked = Population(cost[:, None], cost[:, None].astype(float), relative)
    assert list(names[search.by_value(ranked).argsort()]) == list(relative_order)
    assert list(raw_order) != list(relative_order)

    infeasible = relative > 0
    best = cost[~infeasible].min()
    weights = (best - cost[infeasible]) / relative[infeasible]
    bounds = ", ".join(f"{w:.1f} for {name}" for name, w in zip(names[infeasible], weights))
    return Question(
        8,
        text=rf"""
        We minimise the cost of a bracket. Its stress may be at most {limits[0]} MPa, and its sag
        at most {limits[1]} mm.

        {table(["Design", *names], ["Cost", *cost], ["Stress", *stress], ["Sag", *sag])}

        1. Write each constraint as the output minus its limit. Compute the violations, and rank
           the designs by the feasibility rules. (3 marks)
        2. Repeat this with each constraint divided by its limit. Which form is preferable, and
           why? (3 marks)
        3. With the violation $v$ of part 2, for which weights $w$ does a feasible design have the
           least value of $\text{{cost}} + w v$ among these five? (2 marks)
        """,
        answer=rf"""
        {table(["Design", *names], ["$v$, part 1", *raw], ["$v$, part 2", *relative.round(2)])}

        1. The violation sums the amounts by which limits are exceeded (2 marks). The feasible
           designs come first by cost, and the others follow by violation:
           {", ".join(raw_order)} (1 mark).
        2. The order is now {", ".join(relative_order)} (2 marks). This form is preferable. The
           first adds megapascals to millimetres, so its order depends on the units (1 mark).
        3. The best feasible cost is {best}. Each infeasible design needs
           $w > ({best} - \text{{cost}})/v$ (1 mark), which gives {bounds}. All must hold, so
           $w > {weights.max():.0f}$ (1 mark).
        """,
    )


def three_penalties() -> Question:
    """Exact, squared and augmented penalties."""
    centre, limit, weight, rho = 5, 2, 4, 10
    multiplier = 2 * (centre - limit)
    linear = centre - weight / 2
    squared = (2 * centre + rho * limit) / (2 + rho)
    penalties = {
        linear: lambda g: weight * max(g, 0),
        squared: lambda g: rho / 2 * max(g, 0) ** 2,
        limit: lambda g: multiplier * g + rho / 2 * g**2,
    }
    for expected, penalty in penalties.items():
        found = minimize_scalar(lambda x, own=penalty: (x - centre) ** 2 + own(x - limit))
        assert np.isclose(found.x, expected, atol=1e-5)
    assert min(linear, squared) > limit
    return Question(
        10,
        text=rf"""
        We minimise $f(x) = (x - {centre})^2$ subject to $g(x) = x - {limit} \le 0$.

        1. Find the minimum of $f + w \max(0, g)$ for $w = {weight}$. What is the least weight for
           which the minimum is feasible? (4 marks)
        2. Show that the minimum of $f + \frac{{\rho}}{{2}} \max(0, g)^2$ is infeasible for every
           $\rho > 0$, and compute it for $\rho = {rho}$. (3 marks)
        3. Near the edge, the augmented Lagrangian is $f + \lambda g + \frac{{\rho}}{{2}} g^2$. For
           which $\lambda$ is its minimum exactly on the edge? What is its advantage over the
           penalty of part 1 with a large weight? (3 marks)
        """,
        answer=rf"""
        On the feasible side $f$ falls towards the edge, so in parts 1 and 2 the minimum has
        $x \ge {limit}$.

        1. Outside, the derivative $2(x - {centre}) + w$ vanishes at $x = {centre} - w/2$
           (1 mark). For $w = {weight}$ that is {linear:g}, which is infeasible (1 mark). The
           minimum stays on the edge once ${centre} - w/2 \le {limit}$, so the least weight is
           {multiplier}, the Lagrange multiplier (2 marks).
        2. From $2(x - {centre}) + \rho (x - {limit}) = 0$ we get
           $x = {limit} + {multiplier}/(2 + \rho)$ (1 mark), which exceeds {limit} for every
           $\rho$ (1 mark). For $\rho = {rho}$ it is {squared:g} (1 mark).
        3. The derivative on the edge is $2({limit} - {centre}) + \lambda$, so
           $\lambda = {multiplier}$, whatever $\rho$ is (2 marks). This minimum is smooth, whereas
           the exact penalty has a crease along the edge, which a population finds hard to follow
           in several variables (1 mark).
        """,
    )


def fronts_and_crowding() -> Question:
    """Selecting by fronts and crowding."""
    names = np.array(list("ABCDEFGH"))
    values = np.array([[1, 45], [2, 30], [3, 40], [4, 25], [5, 25], [8, 10], [9, 30], [11, 5]])
    kept = 4
    ranks = np.unique(moocore.pareto_rank(values), return_inverse=True)[1]
    fronts = "; then ".join(", ".join(names[ranks == rank]) for rank in np.unique(ranks))
    first, own_names = values[ranks == 0], names[ranks == 0]
    extent = np.ptp(first, axis=0)
    gaps = np.abs(first[2:] - first[:-2])
    distances = (gaps / extent).sum(axis=1)
    working = "; ".join(
        f"{name} has ${gap[0]}/{extent[0]} + {gap[1]}/{extent[1]} = {distance:.3f}$"
        for name, gap, distance in zip(own_names[1:-1], gaps, distances)
    )
    dropped = own_names[1:-1][distances.argmin()]
    selected = [name for name in own_names if name != dropped]
    order = search.Pareto()(Population(values, values.astype(float), np.zeros(len(names))))
    assert sorted(names[order.argsort()[:kept]]) == selected
    objectives = 6
    probability = 0.5**objectives
    return Question(
        9,
        text=rf"""
        Both objectives are minimised.

        {table(["Individual", *names], ["$f_1$", *values[:, 0]], ["$f_2$", *values[:, 1]])}

        1. Sort the individuals into fronts. (3 marks)
        2. Compute the crowding distances in the first front, dividing each gap by that objective's
           range over the front. Which {kept} individuals are selected? (4 marks)
        3. In another problem, each individual has {objectives} values that are independent
           continuous random numbers. How probable is it that one given individual dominates
           another? What does that mean for this ranking? (2 marks)
        """,
        answer=rf"""
        1. The fronts are {fronts} (3 marks). A tie in one objective and a lead in the other is
           enough to dominate.
        2. The ends, {own_names[0]} and {own_names[-1]}, have an infinite distance (1 mark). The
           front's extents are {extent[0]} and {extent[1]}, so {working} (2 marks). We drop
           {dropped}, and select {", ".join(selected)} (1 mark).
        3. It must be better in every objective, which has the probability
           $(1/2)^{objectives} = {probability:.4f}$ (1 mark). Dominance is so rare that much of a
           population is in the first front. Selection then goes mostly by crowding, which does
           not push towards the true front (1 mark).
        """,
    )


def hypervolumes() -> Question:
    """The hypervolume and its reference point."""
    sets = {"S": [(1, 7), (4, 5), (7, 1)], "T": [(2, 4), (4, 2)]}
    near, far = 8, 20

    def strips(name: str, reference: int) -> tuple[int, str]:
        points = np.array(sets[name])
        widths, heights = np.diff(points[:, 0], append=reference), reference - points[:, 1]
        area = int(widths @ heights)
        assert area == moocore.hypervolume(points, [reference, reference])
        terms = " + ".join(rf"{width} \times {height}" for width, height in zip(widths, heights))
        return area, f"{name} has ${terms} = {area}$"

    (s_near, s_near_text), (t_near, t_near_text) = (strips(name, near) for name in sets)
    (s_far, s_far_text), (t_far, t_far_text) = (strips(name, far) for name in sets)
    assert t_near > s_near and s_far > t_far
    left, middle, right = np.array(sets["S"])
    assert middle @ [1, 1] > left @ [1, 1] == right @ [1, 1]
    listed = {name: ", ".join(map(str, points)) for name, points in sets.items()}
    return Question(
        8,
        text=rf"""
        Two runs minimise the same two objectives. Run S returns the values {listed["S"]}, and run
        T returns {listed["T"]}.

        1. Compute both hypervolumes with the reference point ({near}, {near}). (3 marks)
        2. Compute them with ({far}, {far}). Explain what has happened, and what follows for a
           comparison of optimisers. (3 marks)
        3. Show that among the points of S, no weighted sum $w f_1 + (1 - w) f_2$ with
           $0 \le w \le 1$ is least at {sets["S"][1]}. (2 marks)
        """,
        answer=rf"""
        1. Cut the area into upright strips, each from one point to the next (1 mark). Then
           {s_near_text}, and {t_near_text}, so T is better (2 marks).
        2. Now {s_far_text}, and {t_far_text}, so S is better (1 mark). A distant reference point
           rewards the ends of a front, where S reaches further (1 mark). It must therefore be
           fixed beforehand, be the same for all runs, and be reported (1 mark).
        3. The weighted sums of the two ends have the mean {left.mean():g} for every $w$, so one
           of them is at most {left.mean():g} (1 mark). The middle point scores
           ${middle[1]} - w \ge {middle.min()}$. That equals {middle.min()} only at $w = 1$, where
           the first point scores {left[0]}. So an end is always strictly better (1 mark).
        """,
    )


def mixed_model() -> Question:
    """A model for a mixed space."""
    labels = ["copper", "glass", "steel"]
    materials = ["copper", "steel", "steel", "copper", "steel"]
    rates = np.array([1e-5, 1e-4, 1e-3, 1e-3, 1e-5])
    codes = np.array([labels.index(material) for material in materials])
    frequencies = np.bincount(codes) / len(codes)
    logarithms = np.log10(rates)
    threshold = 1e-3
    z = (np.log10(threshold) - logarithms.mean()) / logarithms.std()
    z = round(z, 2)  # as it is looked up in a table
    edges = np.round((np.array([0.5, 1.5]) - codes.mean()) / codes.std(), 2)
    glass = np.diff(norm.cdf(edges)).item()
    assert frequencies[1] == 0 and glass > 1 / 3
    normal = "; ".join(rf"$\Phi({own:.2f}) = {norm.cdf(own):.3f}$" for own in [*edges, z])
    powers = [f"$10^{{{power:.0f}}}$" for power in logarithms]
    return Question(
        9,
        text=rf"""
        A design has a material (copper, glass or steel) and a flow rate. Selection has kept these
        five designs. Divide variances by the number selected.

        {table(["Material", *materials], ["Rate", *powers])}

        Some values of the standard normal distribution function are {normal}.

        1. Fit a product of frequencies for the material and a normal distribution for the
           decimal logarithm of the rate. (3 marks)
        2. How probable is an offspring of steel with a rate below {threshold}? (2 marks)
        3. A colleague numbers the materials 0 (copper), 1 (glass) and 2 (steel), fits a normal
           distribution, and rounds its samples. How probable is glass? Comment. (3 marks)
        4. Name something that the model of part 1 can never learn. (1 mark)
        """,
        answer=rf"""
        1. The frequencies are {frequencies[0]:g} for copper, {frequencies[1]:g} for glass and
           {frequencies[2]:g} for steel (1 mark). The logarithms have the mean
           ${logarithms.mean():g}$ and the variance {logarithms.var():g}, so their standard
           deviation is {logarithms.std():.3f} (2 marks).
        2. The bound lies {z:.2f} standard deviations above the mean (1 mark). The parts are
           independent, so the probability is
           ${frequencies[2]:g} \times {norm.cdf(z):.3f} = {frequencies[2] * norm.cdf(z):.2f}$
           (1 mark).
        3. The codes have the mean {codes.mean():g} and the standard deviation {codes.std():.2f}
           (1 mark). Glass is sampled between 0.5 and 1.5, with the probability
           $\Phi({edges[1]:.2f}) - \Phi({edges[0]:.2f}) = {glass:.2f}$ (1 mark). Selection never
           kept glass, yet it is now more probable than in a uniform draw, only because its
           number lies between the others (1 mark).
        4. It cannot learn that the best rate depends on the material (1 mark).
        """,
    )


def slow_simulation() -> Question:
    """Planning for a slow simulation."""
    workers, evaluations = 8, 400
    quick, slow, slow_probability = 10, 60, 0.1
    mean = quick + slow_probability * (slow - quick)
    all_quick = (1 - slow_probability) ** workers
    generation = all_quick * quick + (1 - all_quick) * slow
    generations = evaluations // workers
    waiting, never_waiting = generations * generation / 60, generations * mean / 60
    return Question(
        8,
        text=rf"""
        A simulation takes {slow} minutes with the probability {slow_probability}, and otherwise
        {quick} minutes, independently for each point. You have {workers} workers, and will make
        {evaluations} evaluations.

        1. Each generation has {workers} points, and waits for all of them. Find the expected
           duration of a generation and of the run, and the fraction of the workers' time that is
           used. (4 marks)
        2. About how long does the run take if each worker gets a new point as soon as it is free?
           Name one thing that is lost. (2 marks)
        3. The simulation sometimes crashes, and a colleague proposes to return the cost 0 in that
           case. Costs are positive, and are minimised. What will happen, and what should be done
           instead? (2 marks)
        """,
        answer=rf"""
        1. All the points are quick with the probability
           ${1 - slow_probability}^{workers} = {all_quick:.3f}$ (1 mark), so a generation takes
           ${all_quick:.3f} \times {quick} + {1 - all_quick:.3f} \times {slow} = {generation:.1f}$
           minutes on average (1 mark). The {generations} generations take {waiting:.0f} hours
           (1 mark). An evaluation takes {mean:g} minutes on average, so the workers are busy for
           {mean / generation:.0%} of the time (1 mark).
        2. Each worker makes about {generations} evaluations of {mean:g} minutes, which takes
           {never_waiting:.1f} hours, and a little more for the last to finish (1 mark). The
           points now depend on the timing, so a seed no longer repeats the run. It is equally
           right to say that new points are chosen with less information (1 mark).
        3. A crash would be the best possible result, so the model would move to where the program
           crashes (1 mark). A failed evaluation should rank last (1 mark).
        """,
    )


QUESTIONS = [
    feasibility_rules,
    three_penalties,
    fronts_and_crowding,
    hypervolumes,
    mixed_model,
    slow_simulation,
]
