"""Week 3: pairs, and fair comparisons."""

from collections.abc import Iterable
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
from packs.exam import Question
from scipy import stats

from edalib import study


def listed(numbers: Iterable[float]) -> str:
    """Numbers to four significant figures, with commas between them."""
    return ", ".join(f"{number:.4g}" for number in numbers)


def dependence_of_a_pair() -> Question:
    """The dependence of two bits."""
    counts, factor, threshold = np.array([[3, 7], [7, 3]]), 5, 3.84
    total = counts.sum()
    first, second = (stats.entropy(counts.sum(axis=axis), base=2) for axis in (1, 0))
    joint = stats.entropy(counts.ravel(), base=2)
    information = first + second - joint
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / total
    chi_squared = ((counts - expected) ** 2 / expected).sum()
    assert np.isclose(chi_squared, stats.chi2_contingency(counts, correction=False).statistic)
    assert chi_squared < threshold < factor * chi_squared
    return Question(
        9,
        text=rf"""
        Among {total} selected solutions, a pair of bits $XY$ takes the values 00, 01, 10, 11 with
        the counts {listed(counts.ravel())}.

        1. Find $H(X)$, $H(Y)$, $H(X, Y)$ and the mutual information, in bits. (4 marks)
        2. Find Pearson's $\chi^2$. May BMDA, whose threshold is {threshold}, link the pair?
           (3 marks)
        3. Every count is multiplied by {factor}. What happens to the two measures, and why do
           they behave differently? (2 marks)
        """,
        answer=rf"""
        1. $X$ is 1 in {counts[1].sum()} solutions and $Y$ in {counts[:, 1].sum()}, so
           $H(X) = {first:g}$ and $H(Y) = {second:g}$ (1 mark). The pair has the frequencies
           {listed(counts.ravel() / total)} (1), so $H(X, Y) = {joint:.3f}$ (1). Then
           $I = H(X) + H(Y) - H(X, Y) = {information:.3f}$ (1).
        2. Independence predicts the counts {listed(expected.ravel())} (1), so
           $\chi^2 = \sum (O - E)^2/E = {chi_squared:g}$ (1). That is below the threshold, and the
           pair is not linked (1).
        3. The mutual information is unchanged, while $\chi^2$ becomes {factor * chi_squared:g}
           and passes the test (1). The first measures the strength of the dependence. The second
           measures the evidence for it, which grows with the sample (1).
        """,
    )


def tree_and_chain() -> Question:
    """A tree and a chain."""
    information = {"AB": 0.12, "AC": 0.30, "AD": 0.05, "AE": 0.08, "BC": 0.26}
    information |= {"BD": 0.03, "BE": 0.02, "CD": 0.21, "CE": 0.10, "DE": 0.18}
    graph = nx.Graph()
    graph.add_weighted_edges_from((*pair, weight) for pair, weight in information.items())
    tree, inside = [], ["A"]
    while len(inside) < len(graph):
        crossing = [(i, j) for i in inside for j in graph if j not in inside]
        tree.append(max(crossing, key=lambda edge: graph.edges[edge]["weight"]))
        inside.append(tree[-1][1])
    total = sum(graph.edges[edge]["weight"] for edge in tree)
    assert np.isclose(total, nx.maximum_spanning_tree(graph).size("weight"))
    chain = ["A"]
    while len(chain) < len(graph):
        outside = [bit for bit in graph if bit not in chain]
        chain.append(max(outside, key=lambda bit: graph[chain[-1]][bit]["weight"]))
    chain_total = nx.path_weight(graph, chain, "weight")
    hub, degree = max(nx.Graph(tree).degree, key=lambda pair: pair[1])
    assert degree > 2
    n = len(graph)
    return Question(
        9,
        text=rf"""
        Five bits, A to E, each have the entropy 1 among the selected solutions. Their pairs have
        this mutual information.

        | Pair | {" | ".join(information)} |
        | --- |{" --- |" * len(information)}
        | $I$ | {" | ".join(f"{weight:.2f}" for weight in information.values())} |

        1. Run Prim's algorithm from A. List the arcs in the order in which they are added, and
           give their total information. (3 marks)
        2. Build MIMIC's greedy chain from A, and give its total. (2 marks)
        3. Find the mean log-likelihood, to base 2, of the selected solutions under the tree, the
           chain and independent bits. (2 marks)
        4. Could any chain fit as well as the tree? Would a tree grown from E fit differently?
           (2 marks)
        """,
        answer=rf"""
        1. The arcs are {", ".join(f"{i} → {j}" for i, j in tree)} (2 marks), with the total
           {total:.2f} (1).
        2. The entropies are equal, so the least conditional entropy goes with the greatest
           information. The chain is {" → ".join(chain)} (1), with the total {chain_total:.2f} (1).
        3. It is the total information minus the sum of the entropies, {n} (1). That gives
           ${total - n:.2f}$, ${chain_total - n:.2f}$ and ${-n}$ (1).
        4. No chain could. The weights all differ, so the best tree is unique, and it gives {hub}
           {degree} neighbours, where a chain allows two (1). A tree from E has the same edges and
           the same fit, since mutual information is symmetric (1).
        """,
    )


def sampling_a_tree() -> Question:
    """Sampling from a tree."""
    root, second, third = 0.6, (0.2, 0.9), (0.7, 0.1)
    uniform, n = (0.72, 0.15, 0.55), 30
    first_bit = int(uniform[0] < root)
    offspring = first_bit, int(uniform[1] < second[first_bit]), int(uniform[2] < third[first_bit])
    tables = [np.array([[1 - p, p] for p in child]) for child in (second, third)]
    joint = np.einsum("a,ab,ac->abc", [1 - root, root], *tables)
    p2, p3, both = joint[:, 1].sum(), joint[:, :, 1].sum(), joint[:, 1, 1].sum()
    assert np.isclose(joint.sum(), 1) and abs(both - p2 * p3) > 0.05
    return Question(
        8,
        text=rf"""
        In a tree, $x_1$ is the root and the parent of both $x_2$ and $x_3$. It is 1 with
        probability {root}.

        | | given $x_1 = 0$ | given $x_1 = 1$ |
        | --- | --- | --- |
        | probability that $x_2 = 1$ | {second[0]} | {second[1]} |
        | probability that $x_3 = 1$ | {third[0]} | {third[1]} |

        1. Sample $x_1, x_2, x_3$ with the uniform random numbers {listed(uniform)}. A bit is 1
           if its number is below its probability. (2 marks)
        2. Find the probability of the solution 110. (1 mark)
        3. No arc joins $x_2$ and $x_3$. Are they independent? Show it by calculation. (4 marks)
        4. How many free probabilities has a tree on {n} bits? (1 mark)
        """,
        answer=rf"""
        1. The root is {first_bit} (1 mark). So the others are compared with {second[first_bit]} and
           {third[first_bit]}, and the offspring is {"".join(map(str, offspring))} (1).
        2. ${root} \times {second[1]} \times {1 - third[1]:g} = {joint[1, 1, 0]:.3f}$ (1).
        3. Summing over the root, $P(x_2 = 1) = {p2:.2f}$ and $P(x_3 = 1) = {p3:.2f}$ (1).
           Both are 1 with probability ${1 - root:g} \times {second[0]} \times {third[0]} + {root}
           \times {second[1]} \times {third[1]} = {both:.2f}$ (1). Independence would give
           {p2 * p3:.3f} (1). So they are dependent, and are independent only given their
           parent (1).
        4. The root has one and every other bit two, which makes {2 * n - 1} (1).
        """,
    )


def effect_and_rank_test() -> Question:
    """An effect and a rank test."""
    first, second, budget = [410, 520, 700], [640, 880, 930], 1000
    failure = budget + 1
    scores = [*first, *second, failure]

    def wins(group: Iterable[int]) -> int:
        own = list(group)
        return sum(one < other for one in own for other in scores if other not in own)

    pairs, ahead = len(first) * (len(second) + 1), wins(first)
    ways = [wins(group) for group in combinations(scores, len(first))]
    extreme = sum(abs(way - pairs / 2) >= abs(ahead - pairs / 2) for way in ways)
    p, least = extreme / len(ways), 2 / len(ways)
    assert np.isclose(p, stats.mannwhitneyu(first, [*second, failure], method="exact").pvalue)
    assert p > least > 0.05 and ahead == pairs - 1
    return Question(
        8,
        text=rf"""
        Three runs of algorithm P reach the target after {listed(first)} evaluations. Three runs of
        Q need {listed(second)}, and a fourth run of Q fails within the budget of {budget}.

        1. Find Vargha and Delaney's $A$ for P against Q. Say how you treat the failure.
           (2 marks)
        2. Find the exact two-sided p-value of the Mann–Whitney test, by counting. (4 marks)
        3. A report concludes that "P and Q perform equally well". Comment, with the help of the
           smallest p-value that these numbers of runs could give, and the usual level of 0.05.
           (2 marks)
        """,
        answer=rf"""
        1. The failure ranks behind every success (1 mark). P is ahead in {ahead} of the {pairs}
           pairs, so $A = {ahead / pairs:.3f}$ (1).
        2. If the algorithms are the same, each of the $\binom{{{len(scores)}}}{{{len(first)}}} =
           {len(ways)}$ sets of ranks is equally likely to be P's (1). The ranks 1, 2, 3 win
           {pairs} pairs, the ranks 1, 2, 4 win {ahead}, and all others win fewer (1). With their
           mirror images, {extreme} sets are as extreme as ours (1), so
           $p = {extreme}/{len(ways)} = {p:.3f}$ (1).
        3. Even a perfect separation would give $2/{len(ways)} = {least:.3f}$, so this experiment
           could never have been significant at 0.05 (1). It does not show equality, and its
           estimate favours P. More runs are needed, with their number fixed in advance (1).
        """,
    )


def several_tests() -> Question:
    """Several tests at once."""
    p, level = np.array([0.030, 0.004, 0.200, 0.012, 0.024]), 0.05
    tests = len(p)
    order = np.argsort(p)
    multiplied = p[order] * np.arange(tests, 0, -1)
    adjusted = np.minimum(np.maximum.accumulate(multiplied), 1)
    assert np.allclose(adjusted, study.holm(pd.DataFrame({"p": p}))["p_holm"].to_numpy()[order])
    significant = sorted(order[adjusted < level] + 1)
    return Question(
        6,
        text=rf"""
        Two algorithms are compared on problems 1 to {tests}. The p-values are {listed(p)}.

        1. If the algorithms were identical, how probable would at least one $p < {level}$ be
           among {tests} independent tests? (1 mark)
        2. Apply Holm's correction. On which problems is the difference significant at the level
           0.05? (4 marks)
        3. Is the difference necessarily largest on problem {order[0] + 1}? (1 mark)
        """,
        answer=rf"""
        1. $1 - {1 - level}^{tests} = {1 - (1 - level) ** tests:.3f}$ (1 mark).
        2. In order, the p-values are {listed(p[order])} (1). Multiplying by {tests},
           {tests - 1} and so on gives {listed(multiplied)} (1). Raising each to the greatest so far
           gives {listed(adjusted)} (1). Only problems {" and ".join(map(str, significant))} remain
           significant (1).
        3. It is not. A p-value depends on the number of runs and on how consistent they are.
           The size of a difference needs a ratio or a difference, with its interval (1).
        """,
    )


def mending_a_comparison() -> Question:
    """Mending a comparison."""
    runs, limit = 20, 50
    sizes, successes, generations = np.array([400, 100]), np.array([12, 20]), np.array([10, 25])
    successful = sizes * generations
    spent = successes * successful + (runs - successes) * sizes * limit
    running_times = spent / successes
    assert generations[0] < generations[1] and successful[0] > successful[1]
    assert running_times[0] > running_times[1]
    return Question(
        9,
        text=rf"""
        A report says: "MIMIC is {generations[1] / generations[0]:g} times as fast as UMDA, which
        shows that chains are the better model." Each algorithm had {runs} runs on one problem, with
        its own selection and replacement. A failed run lasted {limit} generations. Each generation
        evaluates a whole population, and the first population counts as one.

        | Algorithm | Population | Successes | Mean generations of a success |
        | --- | --- | --- | --- |
        | MIMIC | {sizes[0]} | {successes[0]} | {generations[0]} |
        | UMDA | {sizes[1]} | {successes[1]} | {generations[1]} |

        1. Find the mean evaluations of each algorithm's successful runs. (2 marks)
        2. Find each one's expected running time: the evaluations of all its runs, divided by its
           number of successes. What becomes of the report's claim? (3 marks)
        3. Design an experiment that would test whether the chain is the better model for this
           problem. Give four features of it. (4 marks)
        """,
        answer=rf"""
        1. MIMIC needs {successful[0]:,} (1 mark), and UMDA {successful[1]:,} (1).
        2. MIMIC spends ${successes[0]} \times {successful[0]} + {runs - successes[0]} \times
           {sizes[0] * limit} = {spent[0]}$ evaluations, or {running_times[0]:,.0f} per success (1).
           UMDA's time is {running_times[1]:,.0f} (1). The report counted generations and left out
           failures. MIMIC is in fact {running_times[0] / running_times[1]:.1f} times as expensive
           here (1).
        3. Give one mark each for any four of these. Both models run in the same loop. Both have
           the same target, and the same budget in evaluations. Their populations are chosen with
           equal care, on separate runs. The number of runs is fixed in advance, with enough power.
           Failures are ranked behind successes, and not dropped. The report gives success rates, an
           effect with its interval, and a rank test (4).
        """,
    )


QUESTIONS = [
    dependence_of_a_pair,
    tree_and_chain,
    sampling_a_tree,
    effect_and_rank_test,
    several_tests,
    mending_a_comparison,
]
