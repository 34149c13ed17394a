"""Week 4: Bayesian networks."""

from fractions import Fraction
from itertools import combinations, product
from math import factorial, isclose, log, log2, prod

import networkx as nx
import numpy as np
from packs.exam import Question
from scipy.stats import entropy

from edalib import Binary, Population, algorithms
from edalib.models import BayesianNetwork


def fitted(model: BayesianNetwork, copies: dict[str, int]) -> BayesianNetwork:
    """The library's model, fitted to these copies of each string."""
    rows = [list(map(int, string)) for string, count in copies.items() for _ in range(count)]
    points = np.array(rows, dtype=np.uint8)
    selected = Population.of(points, np.zeros(len(points)))
    prior = model.prior(Binary(points.shape[1]))
    return prior.fit(selected, np.ones(len(points)), np.random.default_rng(0))


def listed(copies: dict[str, int]) -> str:
    """Each string, with its number of copies in brackets."""
    return ", ".join(f"{string} ({count})" for string, count in copies.items())


def description_length() -> Question:
    """Merging two bits in ECGA."""
    copies = {"00": 6, "01": 2, "10": 2, "11": 6}
    size, factor = sum(copies.values()), 4
    single = entropy([copies["00"] + copies["01"], copies["10"] + copies["11"]], base=2)
    joint = entropy(list(copies.values()), base=2)
    count_cost = log2(size + 1)
    apart = 2 * count_cost + 2 * size * single
    merged = 3 * count_cost + size * joint
    saving, price = factor * size * (2 * single - joint), log2(factor * size + 1)
    assert copies["01"] == copies["10"] and apart < merged and saving > price
    more = {string: factor * count for string, count in copies.items()}
    assert not fitted(algorithms.ecga().model, copies).parents.any()
    assert fitted(algorithms.ecga().model, more).parents.any()
    return Question(
        8,
        text=rf"""
        Selection has kept $N = {size}$ solutions, with their copies in brackets:
        {listed(copies)}. ECGA gives a group
        $G$ the description length $(2^{{|G|}} - 1) \log_2 (N + 1) + N H(G)$, where $H$ is the
        entropy in bits.

        1. Find the total length with the bits apart, and with them merged. Does ECGA merge
           them? (5 marks)
        2. Does it merge them if every count is {factor} times as large? What does this say about
           the population that ECGA needs? (3 marks)
        """,
        answer=rf"""
        1. A count costs $\log_2 {size + 1} = {count_cost:.3f}$ bits, and each bit alone has the
           entropy {single:g} (1 mark). The pair's four frequencies give $H = {joint:.3f}$ (1).
           Apart, the length is $2 \times {count_cost:.3f} + {size} \times {2 * single:g} =
           {apart:.2f}$ (1). Merged, it is $3 \times {count_cost:.3f} + {size} \times {joint:.3f} =
           {merged:.2f}$ (1). That is longer, so ECGA does not merge them (1).
        2. The entropies stay the same. Merging now saves ${factor * size} \times
           {2 * single - joint:.4f} = {saving:.2f}$ bits of data, and the extra count costs
           $\log_2 {factor * size + 1} = {price:.2f}$, so it merges them (2). The saving grows as
           $N$ and the price as $\log N$, so a weak dependence needs a large population (1).
        """,
    )


def overlapping_factors() -> Question:
    """Sampling overlapping factors."""
    copies = {"1101": 3, "0110": 2, "1000": 4, "0011": 1}
    size, wanted = sum(copies.values()), "1110"
    left = sum(count for string, count in copies.items() if string[:2] == wanted[:2])
    context = sum(count for string, count in copies.items() if string[1] == wanted[1])
    right = sum(count for string, count in copies.items() if string[1:] == wanted[1:])
    probability = Fraction(left, size) * Fraction(right, context)
    possible = {one[:2] + other[2:] for one in copies for other in copies if one[1] == other[1]}
    model = fitted(algorithms.fda(factorisation=[(0, 1), (1, 2, 3)]).model, copies)
    density = model.log_density(np.array([list(map(int, wanted))], dtype=np.uint8))
    assert isclose(np.exp(density[0]), probability) and "1111" not in possible
    assert all(string[1:] != "111" for string in copies)
    return Question(
        6,
        text=rf"""
        FDA has the factors $\{{1, 2\}}$ and $\{{2, 3, 4\}}$, in that order, and uses plain
        frequencies. The selected solutions, with their copies in brackets, are
        {listed(copies)}.

        1. Write down the model as a product, and find the probability of {wanted}. (3 marks)
        2. List the solutions that can be sampled but were not selected. (2 marks)
        3. The optimum is 1111. Why can it not be sampled, although every bit is 1 in some
           selected solution? (1 mark)
        """,
        answer=rf"""
        1. The model is $p(x_1, x_2)\, p(x_3, x_4 \mid x_2)$ (1 mark). Of the {size} solutions,
           {left} begin with {wanted[:2]}. Of the {context} with $x_2 = {wanted[1]}$, {right} end in
           {wanted[2:]} (1). The probability is ${left}/{size} \times {right}/{context} =
           {float(probability):g}$ (1).
        2. Any beginning can be joined to any ending that agrees with it on $x_2$ (1). The new
           solutions are {", ".join(sorted(possible - set(copies)))} (1).
        3. FDA only recombines whole settings of its factors, and no selected solution has 111 on
           the second factor (1).
        """,
    )


def ancestral_sampling() -> Question:
    """Reading and sampling a network."""
    third = 0.7
    first = {0: 0.2, 1: 0.9}
    second = {(0, 0): 0.5, (0, 1): 0.1, (1, 0): 0.4, (1, 1): 0.8}
    uniform = [0.35, 0.95, 0.30]
    x3 = int(uniform[0] < third)
    x1 = int(uniform[1] < first[x3])
    x2 = int(uniform[2] < second[x1, x3])

    def factors(x1: int, x2: int, x3: int) -> list[float]:
        ones = [(x3, third), (x1, first[x3]), (x2, second[x1, x3])]
        return [p if bit else 1 - p for bit, p in ones]

    terms = [prod(factors(one, 1, three)) for one, three in product([0, 1], repeat=2)]
    working = r" \times ".join(f"{p:g}" for p in factors(x1, x2, x3))
    return Question(
        7,
        text=rf"""
        In a Bayesian network, $p(x_3 = 1) = {third}$. The bit $x_1$ is 1 with probability
        {first[0]} if $x_3 = 0$, and {first[1]} if $x_3 = 1$. The bit $x_2$ has this table.

        | $x_1 x_3$ | 00 | 01 | 10 | 11 |
        | --- | --- | --- | --- | --- |
        | $p(x_2 = 1 \mid x_1, x_3)$ | {" | ".join(map(str, second.values()))} |

        1. List the arcs, and give the order in which the bits must be sampled. (2 marks)
        2. A bit is set to 1 if a uniform number is below its probability. Use the numbers
           {", ".join(f"{u:.2f}" for u in uniform)} in turn to sample $x_1 x_2 x_3$, and find the
           probability of that solution. (3 marks)
        3. What fraction of the offspring have $x_2 = 1$? (2 marks)
        """,
        answer=rf"""
        1. The arcs are $3 \to 1$, $3 \to 2$ and $1 \to 2$ (1 mark). Parents come first, so the
           order is $x_3$, $x_1$, $x_2$ (1).
        2. Comparing {uniform[0]} with {third} gives $x_3 = {x3}$. Comparing {uniform[1]} with
           {first[x3]} gives $x_1 = {x1}$, and {uniform[2]:.2f} with {second[x1, x3]} gives
           $x_2 = {x2}$. The solution is {x1}{x2}{x3} (2). Its probability is
           ${working} = {prod(factors(x1, x2, x3)):g}$ (1).
        3. Weight each entry of the table by its context's probability, $p(x_3)\, p(x_1 \mid x_3)$
           (1). This gives ${" + ".join(f"{term:g}" for term in terms)} = {sum(terms):g}$ (1).
        """,
    )


def two_scores() -> Question:
    """One arc under two scores."""
    contexts = [(4, 1), (1, 4)]
    zeros, ones = map(sum, zip(*contexts))
    size = zeros + ones

    def k2(a: int, b: int) -> Fraction:
        return Fraction(factorial(a) * factorial(b), factorial(a + b + 1))

    def likelihood(a: int, b: int) -> float:
        return a * log(a / (a + b)) + b * log(b / (a + b))

    alone, given = k2(zeros, ones), prod(k2(*counts) for counts in contexts)
    before, after = likelihood(zeros, ones), sum(likelihood(*counts) for counts in contexts)
    penalty = log(size) / 2
    assert given > alone and after - before > penalty
    copies = {f"{parent}{bit}": contexts[parent][bit] for parent in (0, 1) for bit in (0, 1)}
    assert fitted(algorithms.boa().model, copies).parents.sum() == 1
    return Question(
        10,
        text=rf"""
        The selected solutions $x_1 x_2$, with their copies in brackets, are
        {listed(copies)}. The network has no arcs yet.

        1. In the K2 score, a context with $a$ zeros and $b$ ones contributes
           $\ln [a!\, b! / (a + b + 1)!]$. Find the gain of the arc $x_1 \to x_2$. (4 marks)
        2. BIC is the log-likelihood, less $\frac12 \ln N$ for each free probability in the tables,
           where $N$ is the number of selected solutions.
           Find the gain of the same arc under BIC. (4 marks)
        3. K2 has no term for a penalty. Why does it not simply accept every arc, as the
           log-likelihood would? (2 marks)
        """,
        answer=rf"""
        1. Without a parent, $x_2$ has {zeros} zeros and {ones} ones, which gives ${alone}$
           (1 mark). With it, the counts are {contexts[0]} and {contexts[1]}, which give
           ${k2(*contexts[0])} \times {k2(*contexts[1])} = {given}$ (2). The gain is
           $\ln {float(given / alone):.2f} = {log(given / alone):.2f}$, so the arc is worth
           adding (1).
        2. A context contributes $a \ln \frac{{a}}{{a + b}} + b \ln \frac{{b}}{{a + b}}$. Without
           the parent that is ${before:.3f}$ (1), and with it the two contexts give ${after:.3f}$
           (1). The table grows by one probability, which costs $\frac12 \ln {size} = {penalty:.3f}$
           (1). The gain is {after - before - penalty:.2f}, so BIC accepts the arc too (1).
        3. K2 predicts each value from the earlier ones only, and so is never tested on data that
           it has fitted (1). Each new context starts again from the prediction 1/2, and a useless
           parent seldom earns back the cost of that learning (1).
        """,
    )


def greedy_search() -> Question:
    """Legal arcs in a greedy search."""
    arcs, limit = [(1, 2), (2, 3), (4, 3)], 2
    gains = {(3, 1): 6.2, (5, 3): 4.8, (1, 4): 3.1, (4, 1): 2.9, (2, 5): 1.4, (5, 4): -0.3}
    graph = nx.DiGraph(arcs)
    graph.add_node(5)

    def objection(parent: int, child: int) -> str:
        if nx.has_path(graph, child, parent):
            return "it would close a cycle"
        return f"bit {child} has no room for a parent" if graph.in_degree(child) >= limit else ""

    illegal = "; ".join(
        rf"${a} \to {b}$, as {objection(a, b)}" for a, b in gains if objection(a, b)
    )
    parent, child = max((arc for arc in gains if not objection(*arc)), key=gains.__getitem__)
    graph.add_edge(parent, child)
    assert objection(child, parent) and (child, parent) in gains
    numbers = [2 ** graph.in_degree(bit) for bit in sorted(graph)]
    candidates = " | ".join(rf"${a} \to {b}$" for a, b in gains)
    present = ", ".join(rf"${a} \to {b}$" for a, b in arcs)
    return Question(
        6,
        text=rf"""
        BOA is growing a network on five bits, with at most {limit} parents for each. So far it has
        the arcs {present}. All the arcs that are not listed below have negative gains.

        | Arc | {candidates} |
        | --- |{" --- |" * len(gains)}
        | Gain | {" | ".join(f"${gain}$" for gain in gains.values())} |

        1. Which listed arcs are illegal, and why? Which arc is added next? (3 marks)
        2. Which gains must then be computed again, and which other listed arc becomes illegal?
           (2 marks)
        3. How many free probabilities do the network's tables hold after this addition? (1 mark)
        """,
        answer=rf"""
        1. Illegal are {illegal} (2 marks). The legal arc with the greatest gain is
           ${parent} \to {child}$ (1).
        2. The score is a sum with one term for each child, so only the gains of arcs into bit
           {child} change (1). The arc ${child} \to {parent}$ would now close a cycle (1).
        3. A bit with $k$ parents needs $2^k$, which makes
           ${" + ".join(map(str, numbers))} = {sum(numbers)}$ (1).
        """,
    )


def reading_linkage() -> Question:
    """Reading linkage from networks."""
    terms = [(1, 2, 3), (3, 4), (5, 6)]
    models = [
        {(1, 2), (2, 5), (4, 6)},
        {(1, 2), (1, 3), (2, 5), (5, 6)},
        {(1, 2), (1, 3), (2, 3), (2, 5), (5, 6)},
        {(1, 3), (2, 3), (3, 4), (5, 6)},
        set(),
    ]
    true = {pair for term in terms for pair in combinations(term, 2)}
    seen = set().union(*models)
    majority = {edge for edge in seen if sum(edge in own for own in models) > len(models) / 2}
    right = len(majority & true)
    (false,) = majority - true

    def written(edges: set[tuple[int, int]]) -> str:
        return ", ".join(f"{i}–{j}" for i, j in sorted(edges)) or "none"

    rows = "\n        ".join(f"| {t} | {written(own)} |" for t, own in enumerate(models, 1))
    objective = " + ".join(
        f"f_{k}({', '.join(f'x_{i}' for i in s)})" for k, s in enumerate(terms, 1)
    )
    return Question(
        8,
        text=rf"""
        One run of BOA on $f = {objective}$ learned these edges, and found the optimum.

        | Generation | Edges |
        | --- | --- |
        {rows}

        1. Find the edges that more than half of the networks have, and their precision and recall.
           An edge is true if its two bits share a term of $f$. (4 marks)
        2. A colleague concludes from the last network that the bits do not interact. Give a better
           explanation. (2 marks)
        3. Suppose that you did not know $f$. How would you test whether the edge
           {written({false})} is real, and why would that work? (2 marks)
        """,
        answer=rf"""
        1. The edges of more than half of the networks are {written(majority)} (1 mark). The true
           edges are {written(true)} (1). The precision is {right}/{len(majority)} (1), and the
           recall is {right}/{len(true)} (1).
        2. The population has probably converged (1). A bit that is the same in all the selected
           solutions depends on nothing, so no arc gains, whatever the objective is (1).
        3. Make several independent runs, and see whether the edge returns in most of them (1). An
           accidental edge can persist within a run, because the offspring are sampled with it, but
           it has no reason to arise again in another (1). Also accept a direct test: flip one of
           the two bits, and see whether the change in $f$ ever depends on the other.
        """,
    )


QUESTIONS = [
    description_length,
    overlapping_factors,
    ancestral_sampling,
    two_scores,
    greedy_search,
    reading_linkage,
]
