"""Week 9: orderings and hybrids."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import combinations, pairwise, permutations

import numpy as np
from packs.exam import Question

from edalib import Permutation, Population, models, problems


def _listed(numbers: Iterable[float], form: str = "g") -> str:
    return ", ".join(format(number, form) for number in numbers)


def _distance(order: str, centre: str) -> int:
    return sum(order.index(a) > order.index(b) for a, b in combinations(centre, 2))


def _population(orders: list[str]) -> Population:
    points = np.array([[ord(item) - ord("A") for item in order] for order in orders])
    return Population.of(points, np.zeros(len(orders)))


def mallows_stages() -> Question:
    """Sampling Mallows' model."""
    centre, order, jumps, base = "CADB", "BACD", (3, 1, 0), 3
    stages = [
        sum(order.index(later) < order.index(item) for later in centre[j + 1 :])
        for j, item in enumerate(centre[:-1])
    ]
    distance = sum(stages)
    assert distance == _distance(order, centre)
    ratio = Fraction(1, base)
    sums = [sum(ratio**v for v in range(choices)) for choices in range(len(centre), 1, -1)]
    psi = np.prod(sums)
    assert psi == sum(ratio ** _distance("".join(own), centre) for own in permutations(centre))
    built = [centre[-1]]
    for item, jump in zip(centre[-2::-1], jumps[::-1]):
        built.append(built[-1][:jump] + item + built[-1][jump:])
    assert _distance(built[-1], centre) == sum(jumps)
    probability = ratio**distance / psi
    return Question(
        9,
        text=rf"""
        Mallows' model has the centre {centre} and the concentration $\theta = \ln {base}$. Let
        $V_j$ count the items that follow the $j$-th item in the centre, but precede it in an order.

        1. Find $V$ and Kendall's distance for the order {order}. (2 marks)
        2. Explain why the normalising constant $\psi$ is a product of {len(sums)} short sums, and
           compute it. (4 marks)
        3. Find the probability of {order}. (1 mark)
        4. Which order has $V = {jumps}$? Show the insertions. (2 marks)
        """,
        answer=rf"""
        1. For {", ".join(centre[:-1])} in turn, $V = ({_listed(stages)})$ (1 mark). The distance is
           their sum, {distance} (1 mark).
        2. Each combination of $V_j \in \{{0, \dots, n - j\}}$ belongs to exactly one order
           (1 mark), and $e^{{-\theta d}} = \prod_j e^{{-\theta V_j}}$, so the sum factorises
           (1 mark). With $e^{{-\theta}} = {ratio}$, the sums are {", ".join(map(str, sums))}
           (1 mark), and $\psi = {psi} = {float(psi):.3f}$ (1 mark).
        3. It is $({ratio})^{distance} / \psi = {float(probability):.4f}$ (1 mark).
        4. Take the centre's items from last to first, and put each behind $V_j$ of those already
           placed (1 mark): {", ".join(built)} (1 mark).
        """,
    )


def mallows_fit() -> Question:
    """Fitting Mallows' model."""
    orders = ["BCA", "BCA", "BAC", "CBA", "BCA", "BCA", "CAB"]
    means = {item: np.mean([order.index(item) + 1 for order in orders]) for item in "ABC"}
    centre = "".join(sorted(means, key=means.__getitem__))
    distances = [_distance(order, centre) for order in orders]
    last_stage = [order.index(centre[2]) < order.index(centre[1]) for order in orders]
    overtaken = Fraction(sum(last_stage), len(orders))
    ratio = overtaken / (1 - overtaken)
    theta = -np.log(float(ratio))
    prior = models.GeneralizedMallows(max_theta=10).prior(Permutation(3))
    fitted = prior.fit(_population(orders), np.ones(len(orders)), np.random.default_rng(0))
    assert "".join("ABC"[item] for item in fitted.centre) == centre
    assert np.isclose(fitted.theta[1], theta, atol=1e-3)
    return Question(
        8,
        text=rf"""
        Selection has kept the orders {", ".join(orders)}.

        1. Find the centre by Borda's rule. (2 marks)
        2. Find the mean Kendall distance of the orders from it. (2 marks)
        3. Let $V_2$ be 1 if an order reverses the centre's last two items, and 0 otherwise. In the
           generalised Mallows model, $P(V_2 = v) \propto e^{{-\theta_2 v}}$.
           Find the $\theta_2$ at which its mean equals the observed mean. (3 marks)
        4. Why does an EDA put a cap on $\theta_2$? (1 mark)
        """,
        answer=rf"""
        1. The mean positions of A, B and C are {_listed(means.values(), ".2f")} (1 mark). Sorting
           by them gives {centre} (1 mark).
        2. The distances are {_listed(distances)} (1 mark), with the mean
           {np.mean(distances):.3f} (1 mark).
        3. $V_2 = 1$ when {centre[2]} precedes {centre[1]}, so the observed mean is {overtaken}
           (1 mark). With $q = e^{{-\theta_2}}$, the model's mean is $q / (1 + q)$ (1 mark). So
           $q = {ratio}$, and $\theta_2 = {theta:.2f}$ (1 mark).
        4. If all the selected orders agreed on that pair, the estimate would be infinite, and no
           offspring would ever reverse the pair again (1 mark).
        """,
    )


def histograms() -> Question:
    """Positions or neighbours?"""
    orders = ["ABCDE", "CDEAB", "EDCBA", "ABDCE"]
    items = sorted(orders[0])
    first = [sum(order[0] == item for order in orders) for item in items]
    rings = [order + order[0] for order in orders]
    beside = {
        a: {b: sum(a + b in ring or b + a in ring for ring in rings) for b in items} for a in items
    }
    prior = models.EdgeHistogram(bias=0).prior(Permutation(len(items)))
    fitted = prior.fit(_population(orders), np.ones(len(orders)), np.random.default_rng(0))
    counts = np.array([list(row.values()) for row in beside.values()])
    assert np.allclose(fitted.probabilities, counts / (2 * len(orders)))
    walk = orders[0]
    steps = [
        Fraction(beside[walk[k - 1]][walk[k]], sum(beside[walk[k - 1]][free] for free in walk[k:]))
        for k in range(1, len(walk))
    ]
    trips = [{frozenset(pair) for pair in pairwise(ring)} for ring in rings]
    same = [order for order, trip in zip(orders, trips) if trip == trips[0]]
    rows = "; ".join(f"beside {item}, ({_listed(beside[item].values())})" for item in items[:3])
    return Question(
        9,
        text=f"""
        A population of round trips through five cities holds {", ".join(orders)}. Ignore the bias.

        1. Give the counts of the node histogram for the first position. (1 mark)
        2. Give the rows of the edge histogram for A, B and C, as counts. An edge has no
           direction, and a trip returns to its start. (3 marks)
        3. A sample of the edge histogram starts at A. How probable is {walk}? (3 marks)
        4. Which of the individuals are the same trip? Use this to say which histogram suits the
           problem. (2 marks)
        """,
        answer=f"""
        1. For A to E, they are {_listed(first)} (1 mark).
        2. Close each order into a ring, and count both directions. For A to E, the counts are:
           {rows} (1 mark each).
        3. At each step, strike out the cities already visited (1 mark). The steps then have the
           probabilities {", ".join(map(str, steps))} (1 mark), whose product is {np.prod(steps)}
           (1 mark).
        4. {", ".join(same)} are the same trip (1 mark). They agree on every edge but on few
           positions, so the edge histogram suits the problem: the node histogram would mix their
           positions, and break edges that they share (1 mark).
        """,
    )


def guided_mutation() -> Question:
    """Guided mutation and repair."""
    edges = [(1, 2), (1, 3), (2, 3), (2, 4), (2, 5), (3, 4), (3, 5), (4, 5)]
    model, best = np.array([0.2, 1.0, 0.9, 0.6, 0.5]), np.array([1, 1, 1, 0, 0])
    beta, visits = 0.8, [(5, 1, 2), (1, 5, 2)]
    ones = beta * model + (1 - beta) * best
    changes = np.abs(ones - best)
    cliques = []
    for visit in visits:
        kept: list[int] = []
        for vertex in [*visit, *sorted(set(range(1, len(best) + 1)) - set(visit))]:
            if all((min(vertex, other), max(vertex, other)) in edges for other in kept):
                kept.append(vertex)
        cliques.append(sorted(kept))
    assert len(cliques[0]) > len(cliques[1])
    return Question(
        8,
        text=rf"""
        A graph has the edges {", ".join(f"{a}–{b}" for a, b in edges)}. The best clique so far is
        {{{_listed(np.flatnonzero(best) + 1)}}}, and the model is $p = ({_listed(model)})$. Guided
        mutation draws each bit from the model with probability $\beta = {beta}$, and otherwise
        copies it from the best clique.

        1. Find the probability that each vertex is in an offspring. (2 marks)
        2. How many bits differ from the best clique's, on average? How probable is an exact copy?
           (2 marks)
        3. Repair the proposal {{{_listed(sorted(visits[0]))}}}, visiting it in the order
           {_listed(visits[0])}, and then the other vertices in rising order. Do the same for the
           order {_listed(visits[1])}. Repair starts from the empty set, and keeps each vertex that
           is joined to all those kept so far. (2 marks)
        4. What happens to guided mutation as $p$ approaches the best clique? Name a part of EA/G
           that counters this. (2 marks)
        """,
        answer=rf"""
        1. It is $\beta p_i + (1 - \beta) x_i$ (1 mark), which gives {_listed(ones, ".2f")}
           (1 mark).
        2. The bits change with the probabilities {_listed(changes, ".2f")}, whose sum is
           {changes.sum():.2f} (1 mark). None changes with probability {np.prod(1 - changes):.3f}
           (1 mark).
        3. The first order gives {{{_listed(cliques[0])}}} (1 mark), and the second
           {{{_listed(cliques[1])}}} (1 mark).
        4. A bit changes with probability $\beta |p_i - x_i|$, which falls to 0, so the offspring
           become copies (1 mark). Padding with random vertices counters this, and so do restarts
           (1 mark for either).
        """,
    )


def penalties() -> Question:
    """Leaving a local optimum."""
    flows = np.array([[0, 6, 1], [0, 0, 2], [0, 0, 0]])
    sites, weight = np.array([0, 1, 3]), 0.4
    distances = np.abs(sites[:, None] - sites)
    cost = problems.qap(flows, distances)
    layout = np.arange(3)
    terms = flows * distances
    assert cost(layout) == terms.sum()
    rises = {}
    for i, j in combinations(layout, 2):
        swapped = layout.copy()
        swapped[[i, j]] = j, i
        rises[i, j] = cost(swapped) - cost(layout)
    assert min(rises.values()) > 0
    parts = terms.sum(axis=0) + terms.sum(axis=1)
    counts = np.zeros(3)
    changes, history = dict(rises), []
    while min(changes.values()) >= 0:
        utilities = parts / (1 + counts)
        assert (utilities == utilities.max()).sum() == 1
        counts[utilities.argmax()] += 1
        history.append(f"({_listed(utilities)}), so department {utilities.argmax() + 1}")
        changes = {pair: rise - weight * counts[list(pair)].sum() for pair, rise in rises.items()}
    i, j = min(changes, key=changes.__getitem__)
    swaps = "; ".join(f"{a + 1} and {b + 1}, by {rise:g}" for (a, b), rise in rises.items())
    return Question(
        10,
        text=rf"""
        Three sites lie along a road, at {_listed(sites)} km. The daily loads between the
        departments are $a_{{12}} = {flows[0, 1]}$, $a_{{13}} = {flows[0, 2]}$ and
        $a_{{23}} = {flows[1, 2]}$, and there are no others. The cost is
        loads times distance, summed. The departments stand in the order 1, 2, 3.

        1. Find the cost, and show that no swap of two departments lowers it. (4 marks)
        2. A department's part of the cost is that of all the loads that it sends or receives. Find
           the three parts. (1 mark)
        3. Guided local search has the weight $\lambda = {weight}$, and no penalties yet. At a
           local optimum, it adds one penalty to the department with the greatest utility, which is
           its part divided by one more than its penalties. Each penalty costs $\lambda$ while that
           department stays at that site. Follow the search until it makes a swap. (4 marks)
        4. Why does the search keep a record of the best layout by the true cost? (1 mark)
        """,
        answer=rf"""
        1. The cost is {" + ".join(str(term) for term in terms[terms > 0])} = {terms.sum()}
           (1 mark). Each swap raises it: {swaps} (1 mark each).
        2. They are {_listed(parts)} (1 mark).
        3. The first utilities are the parts themselves (1 mark). The utilities, and
           the penalties that follow, are: {"; then ".join(history)} (1 mark). A swap sheds the
           penalties of both its departments, so the three swaps would now change the penalised
           cost by {_listed(changes.values())} (1 mark). Departments {i + 1} and {j + 1} are swapped
           (1 mark).
        4. The search follows the penalised cost, so the true cost can rise, as it does here by
           {rises[i, j]:g}. The last layout need not be the best (1 mark).
        """,
    )


def ablation() -> Question:
    """Does the model help?"""
    costs = {
        "hybrid": np.array([102, 104, 107, 110]),
        "restarts": np.array([103, 104, 109, 112]),
        "one long search": np.array([108, 111, 115, 119]),
    }
    hybrid, restarts, long_search = costs.values()
    pairs = len(hybrid) ** 2
    wins = [
        (first[:, None] < second).sum() + (first[:, None] == second).sum() / 2
        for first, second in [(hybrid, long_search), (restarts, long_search), (hybrid, restarts)]
    ]
    assert min(wins[:2]) > wins[2] > pairs / 2
    low, high = 0.46, 0.68
    assert low < 0.5 < 0.6 < high
    rows = "\n        ".join(f"| {name} | {_listed(own)} |" for name, own in costs.items())
    return Question(
        10,
        text=f"""
        A hybrid uses a model to choose the starts of many short local searches. It is compared, at
        equal work, with the same short search from random starts, and with one long search. Lower
        costs are better.

        | Variant | Final costs |
        | --- | --- |
        {rows}

        1. Find the effect size $A$ of the hybrid against the long search, of restarts against the
           long search, and of the hybrid against restarts. It is the fraction of all pairs of runs
           in which the first variant is better, and a tie counts a half. (3 marks)
        2. A paper shows only the first comparison, and credits the model. What is wrong? (2 marks)
        3. With many more runs, the third effect has the 95% interval {low} to {high}. Is the hybrid
           shown to be better? Are the two shown to be alike, within 0.4 to 0.6? (2 marks)
        4. The hybrid's starts are partly copied from its best solution, and partly drawn from the
           model. Design a control that isolates the model, and say what must be equal. (3 marks)
        """,
        answer=f"""
        1. Of {pairs} pairs, the first variant is ahead in {_listed(wins)}. So the effects are
           {_listed(np.array(wins) / pairs, ".3f")} (1 mark each).
        2. The hybrid differs from the long search in restarting as well as in having a model
           (1 mark). Restarts alone show much of the same advantage here, so that comparison cannot
           identify the cause (1 mark).
        3. It is not shown to be better, since the interval includes 0.5 (1 mark). Nor are they
           shown to be alike, since it reaches beyond 0.6. The result is inconclusive (1 mark).
        4. Copy the same fraction of the best solution, but draw the rest uniformly (1 mark). Keep
           the local search, the loop, the instances and the effort of tuning the same (1 mark).
           Give both equal work, counting the moves that the local search examines, and not only
           the calls of the objective (1 mark).
        """,
    )


QUESTIONS = [mallows_stages, mallows_fit, histograms, guided_mutation, penalties, ablation]
