"""Week 11: machine learning."""

from collections.abc import Iterable
from math import ceil, comb, factorial, log

import numpy as np
import pandas as pd
from packs.exam import Question
from scipy import stats

from edalib import Binary, Problem, ml
from edalib.study.holdout import gains


def table(*rows: Iterable[object]) -> str:
    """A Markdown table whose first row is its heading, indented like the texts below."""
    cells = [[str(cell) for cell in row] for row in rows]
    cells.insert(1, ["---"] * len(cells[0]))
    return "\n        ".join(f"| {' | '.join(row)} |" for row in cells)


def best_of_many() -> Question:
    """The best of many guesses."""
    rows, correct, tried = 12, 10, 200
    ways = [comb(rows, count) for count in range(correct, rows + 1)]
    single = sum(ways) / 2**rows
    assert np.isclose(single, stats.binom.sf(correct - 1, rows, 0.5))
    some = 1 - (1 - single) ** tried
    even = log(0.5) / log(1 - single)
    return Question(
        7,
        text=rf"""
        The classes of {rows} validation rows are fair coin tosses, which have nothing to do with
        the features. Treat the scores of different classifiers as independent.

        1. How probable is it that one given classifier gets at least {correct} rows right?
           (2 marks)
        2. A search tries {tried} classifiers. How probable is it that the best gets at least
           {correct} right? How many tries make that more probable than not? (3 marks)
        3. What is the winner's expected accuracy on new rows? Why may an EDA reach a higher
           validation score than as many independent tries? (2 marks)
        """,
        answer=rf"""
        1. The count is binomial, so the probability is
           $({" + ".join(map(str, ways))})/2^{{{rows}}} = {single:.4f}$ (2 marks).
        2. It is $1 - {1 - single:.4f}^{{{tried}}} = {some:.2f}$ (1 mark). We need
           ${1 - single:.4f}^k < 1/2$, or $k > {even:.1f}$, so {ceil(even)} tries are enough
           (2 marks).
        3. It is one half, since the new classes are coin tosses too (1 mark). An EDA does not try
           independently: it keeps the parts of solutions that were lucky on these rows, and
           combines them (1 mark).
        """,
    )


def searching_subsets() -> Question:
    """Three searches for a subset of features."""
    features = "ABCD"
    scores = {"A": 64, "B": 72, "C": 58, "D": 61}
    scores |= {"AB": 75, "AC": 66, "AD": 68, "BC": 73, "BD": 74, "CD": 86}
    scores |= {"ABC": 76, "ABD": 79, "ACD": 83, "BCD": 81, "ABCD": 78}
    population = ["A", "BD", "CD", "AC", "ACD", "ABD", "BCD", "BC"]

    def subset(mask: Iterable[object]) -> str:
        return "".join(feature for feature, kept in zip(features, mask) if kept)

    def path(forward: bool) -> list[str]:
        steps = [] if forward else [features]
        for size in range(1, 5) if forward else range(3, 0, -1):
            last = set(steps[-1] if steps else "")
            neighbours = [own for own in scores if len(own) == size and len(last ^ set(own)) == 1]
            steps.append(max(neighbours, key=scores.__getitem__))
        problem = Problem(lambda x: scores.get(subset(x), 0), Binary(4), maximize=True)
        assert subset(ml.sequential(problem, forward=forward)) == max(steps, key=scores.__getitem__)
        return steps

    forward, backward = path(True), path(False)
    ahead, back, best = (max(own, key=scores.__getitem__) for own in (forward, backward, scores))
    assert ahead != back == best and all(scores[own] < scores[forward[0]] for own in best)
    selected = sorted(population, key=scores.__getitem__)[len(population) // 2 :]
    frequencies = np.mean([[feature in own for feature in features] for own in selected], axis=0)
    factors = np.where([feature in best for feature in features], frequencies, 1 - frequencies)
    product = r" \times ".join(f"{factor:g}" for factor in factors)
    small, large = list(scores)[:8], list(scores)[8:]
    return Question(
        10,
        text=rf"""
        These are the cross-validated accuracies, in per cent, of the subsets of four features.

        {table(["Subset", *small], ["Accuracy", *map(scores.get, small)])}

        {table(["Subset", *large], ["Accuracy", *map(scores.get, large)])}

        1. Give the whole path of forward selection and that of backward elimination, and the best
           subset on each. Go on even where the accuracy falls, until all the features are in or
           only one is left. Why do the results differ? (5 marks)
        2. UMDA has the population {", ".join(population)}, and selects the better half. Give its
           new probabilities, and the probability that an offspring is the best subset. (4 marks)
        3. Should {scores[best]}% be reported as the accuracy of that subset's classifier? (1 mark)
        """,
        answer=rf"""
        1. Forward selection visits {", ".join(forward)}, and returns {ahead} with
           {scores[ahead]}% (2 marks). Backward elimination visits {", ".join(backward)}, and
           returns {back} with {scores[back]}% (2 marks). The features {" and ".join(best)} are
           poor alone and good together, and forward selection never takes back its choice of
           {forward[0]} (1 mark).
        2. It selects {", ".join(selected)} (1 mark), which gives A, B, C and D the probabilities
           {", ".join(f"{own:g}" for own in frequencies)} (1 mark). An offspring is {best} with the
           probability ${product} = {factors.prod():g}$ (2 marks).
        3. No. It is the highest of {len(scores)} noisy estimates, and so is too optimistic. The
           subset must be scored on rows that played no part in the choice (1 mark).
        """,
    )


def corrected_interval() -> Question:
    """The interval of a gain."""
    eda = np.array([86, 80, 89, 84, 91, 86])
    greedy = np.array([82, 79, 84, 82, 86, 85])
    training, test, margin = 300, 100, 2
    differences, splits = eda - greedy, len(eda)
    gain, variance = differences.mean(), differences.var(ddof=1)
    factor = stats.t.ppf(0.975, splits - 1)
    usual = factor * np.sqrt(variance / splits)
    corrected_variance = variance * (1 / splits + test / training)
    corrected = factor * np.sqrt(corrected_variance)
    floor = stats.norm.ppf(0.975) * np.sqrt(variance * test / training)
    runs = pd.concat(
        pd.DataFrame({"algorithm": name, "run": range(splits), "test": own})
        for name, own in {"EDA": eda, "greedy": greedy}.items()
    ).assign(problem="table", test_to_train=test / training)
    assert np.isclose(gains(runs, ("EDA", "greedy"))["gain"][0].high, gain + corrected)
    assert gain - corrected < 0 < gain - usual and gain + corrected > margin
    return Question(
        9,
        text=rf"""
        A table is split at random {splits} times into {training} training rows and {test} test
        rows. These are the test accuracies of two methods, in per cent.

        {table(["Split", *range(1, splits + 1)], ["EDA", *eda], ["Greedy", *greedy])}

        Student's factor for a 95% interval is {factor:.2f} here, and tends to 1.96.

        1. Compute the EDA's gain and its usual 95% interval, from the paired differences.
           (3 marks)
        2. Why is that interval too narrow? Compute the corrected one, whose variance is
           $s^2 (1/J + N_\text{{test}}/N_\text{{train}})$ for $J$ splits. (3 marks)
        3. With a margin of {margin} points, is the EDA better, alike, or is the result
           inconclusive? (1 mark)
        4. If $s^2$ stayed the same, how narrow could more splits make the interval? What would
           narrow it further? (2 marks)
        """,
        answer=rf"""
        1. The differences are {", ".join(map(str, differences))}, with the mean {gain:g} (1 mark)
           and $s^2 = {variance:g}$ (1 mark). The half-width is
           ${factor:.2f} \sqrt{{{variance:g}/{splits}}}$, so the interval is
           ${gain:g} \pm {usual:.2f}$ (1 mark).
        2. The splits share their rows, so the differences are not independent (1 mark). The
           corrected variance is {corrected_variance:g} (1 mark), and the interval is
           ${gain:g} \pm {corrected:.2f}$ (1 mark).
        3. It is inconclusive, since the interval includes both 0 and a gain of {margin} points
           (1 mark).
        4. Only the term $1/J$ vanishes, so the half-width tends to
           $1.96 \sqrt{{{variance:g} \times {test}/{training}}} = {floor:.2f}$ (1 mark). Further
           independent data sets would narrow it, as would a larger table (1 mark).
        """,
    )


def tuning() -> Question:
    """Tuning on a logarithmic scale."""
    powers = np.array([-5, -4, -3, -2, -1, 0])
    accuracies = np.array([0.62, 0.88, 0.91, 0.90, 0.74, 0.51])
    low, high, good_low, good_high, confidence = -6, 0, -3.3, -2.7, 0.95
    selected = np.sort(powers[np.argsort(-accuracies)[:3]])
    mean, deviation = selected.mean(), selected.std()
    fraction = (good_high - good_low) / (high - low)
    linear = (10**good_high - 10**good_low) / (10.0**high - 10.0**low)
    needed, needed_linear = (ceil(log(1 - confidence) / log(1 - q)) for q in (fraction, linear))
    trials, settings = 27, 3
    levels = round(trials ** (1 / settings))
    rates = [f"$10^{{{power}}}$" for power in powers]
    return Question(
        8,
        text=rf"""
        A learner's rate may lie between $10^{{{low}}}$ and 1. Six trials gave these
        cross-validated accuracies.

        {table(["Rate", *rates], ["Accuracy", *(f"{own:.2f}" for own in accuracies)])}

        1. UMDAc models the decimal logarithm of the rate, and selects the better half. Give its
           model, dividing the variance by the number selected. Which rates lie within one
           standard deviation of its mean? (3 marks)
        2. Suppose that the good rates lie between $10^{{{good_low}}}$ and $10^{{{good_high}}}$.
           How many random trials find one with a probability of at least {confidence}, if they
           are uniform in the logarithm? About how many if they are uniform in the rate? (4 marks)
        3. The learner has {settings - 1} more settings, which turn out not to matter. How many
           different rates do {trials} trials test on a regular grid, and how many in a random
           search? (1 mark)
        """,
        answer=rf"""
        1. The selected logarithms are ${", ".join(map(str, selected))}$, with the mean ${mean:g}$
           (1 mark) and the standard deviation {deviation:.2f} (1 mark). That covers the rates from
           {10 ** (mean - deviation):.5f} to {10 ** (mean + deviation):.4f} (1 mark).
        2. If a fraction $q$ is good, we need $(1 - q)^B \le {1 - confidence:.2f}$, or
           $B \ge \log {1 - confidence:.2f} / \log(1 - q)$ (1 mark). In the logarithm,
           $q = {fraction:.1f}$ and $B = {needed}$ (1 mark). In the rate itself,
           $q = {linear:.4f}$ (1 mark), and $B$ is about {round(needed_linear, -2):,} (1 mark).
        3. The grid tests {levels} rates, and the random search {trials} (1 mark).
        """,
    )


def scoring_an_arc() -> Question:
    """The score of an arc, and two encodings."""
    counts = np.array([[12, 5, 3], [4, 6, 10]])
    cases, variables = counts.sum(), 6
    totals = counts.sum(axis=0)
    alone = totals @ np.log(totals / cases)
    given = np.sum(counts * np.log(counts / counts.sum(axis=1, keepdims=True)))
    price = log(cases) / 2
    parameters = counts.shape[1] - 1, counts.shape[0] * (counts.shape[1] - 1)
    without, with_arc = alone - price * parameters[0], given - price * parameters[1]
    problem = ml.dags(np.repeat(list(np.ndindex(counts.shape)), counts.ravel(), axis=0))
    assert np.isclose(problem([1, 0]) - problem([0, 0]), with_arc - without)
    assert np.isclose(problem([1, 0]), problem([0, 1])) and with_arc > without
    arcs = variables * (variables - 1)
    terms = " + ".join(rf"{total} \log({total}/{cases})" for total in totals)
    rows = [[f"$A = {state}$", *row] for state, row in enumerate(counts)]
    return Question(
        10,
        text=rf"""
        These are the counts of {cases} cases of two variables.

        {table(["", "$B = 0$", "$B = 1$", "$B = 2$"], *rows)}

        A variable's term in the BIC is its log-likelihood given its parents, minus
        $\frac12 \log N$ for each free parameter. Logarithms are natural, and higher is better.

        1. Compute the term of $B$ without a parent, and with the parent $A$. Is the arc worth
           having? (6 marks)
        2. Without calculating, say how much the opposite arc would gain. Why does that trouble a
           hill climber on a larger network? (2 marks)
        3. For {variables} variables, how many solutions has the encoding with one bit for each
           ordered pair of variables, cycles included, and how many has the encoding by orders?
           An EDA on orders beats hill climbing: which further experiment shows whether its model
           deserves credit? (2 marks)
        """,
        answer=rf"""
        1. A parameter costs $\frac12 \log {cases} = {price:.3f}$ (1 mark). Without a parent, the
           log-likelihood is ${terms} = {alone:.2f}$. There are {parameters[0]} parameters, so the
           term is ${without:.2f}$ (2 marks). With the parent, each count is divided by its row's
           total inside the logarithm, and the six terms sum to ${given:.2f}$. There are
           {parameters[1]} parameters, so the term is ${with_arc:.2f}$ (2 marks). The arc gains
           {with_arc - without:.2f}, and is worth having (1 mark).
        2. It gains just as much, since both graphs can express any joint distribution of the two
           (1 mark). The climber must guess a direction, and may build further arcs on a wrong
           guess that no single change can then undo (1 mark).
        3. There are $2^{{{arcs}}} = {2**arcs / 1e9:.2f} \times 10^9$ vectors of bits, and
           ${variables}! = {factorial(variables)}$ orders (1 mark). Run random search on orders,
           with the same decoding and budget (1 mark).
        """,
    )


def mending_a_study() -> Question:
    """Mending a study."""
    rows, genes, kept, budget, inner, outer, seconds = 80, 5000, 50, 1500, 4, 10, 0.02
    training = rows * (outer - 1) // outer
    fitted = training * (inner - 1) // inner
    fits = outer * (budget * inner + 1)
    return Question(
        9,
        text=rf"""
        A report says: "We measured {genes:,} genes in {rows} patients, and kept the {kept} genes
        that correlate best with the diagnosis. An EDA then tried {budget:,} subsets of these, each
        scored by {inner}-fold cross-validation on the {rows} patients. The best scored 96%,
        against 81% for all {kept} genes. So EDAs are an excellent way to find diagnostic genes."

        1. Give two separate reasons why 96% is too optimistic. (2 marks)
        2. Describe how an outer {outer}-fold cross-validation gives an honest estimate. (3 marks)
        3. In that procedure, to how many patients is a classifier fitted inside the EDA's
           objective? How many fits are made in all, and how long do they take at {seconds}
           seconds each? (2 marks)
        4. Which two rivals does the last sentence of the report call for, and what does each
           test? (2 marks)
        """,
        answer=rf"""
        1. The {kept} genes were chosen with the diagnoses of all the patients, including those on
           whom the classifiers were validated, which is leakage (1 mark). And 96% is the highest
           of {budget:,} noisy scores on the same rows, so the search has overfitted them (1 mark).
        2. Set one fold aside (1 mark). On the other {training} patients alone, choose the {kept}
           genes, run the EDA with its own cross-validation, and fit the classifier to the best
           subset (1 mark). Score it once on the fold that was set aside, repeat for each fold,
           and report the mean (1 mark).
        3. It is fitted to ${training} \times {inner - 1}/{inner} = {fitted}$ patients (1 mark).
           There are ${outer} \times ({budget} \times {inner} + 1) = {fits}$ fits, which take
           {fits * seconds / 60:.0f} minutes (1 mark, with or without the final fit of each fold).
        4. Random search with the same objective and budget tests whether the EDA's model
           contributes anything (1 mark). The usual method, such as forward selection or the
           filter alone, tests whether this search is worth its cost (1 mark).
        """,
    )


QUESTIONS = [
    best_of_many,
    searching_subsets,
    corrected_interval,
    tuning,
    scoring_an_arc,
    mending_a_study,
]
