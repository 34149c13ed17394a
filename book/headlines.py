"""The sentences that the README and the front page quote, made from the records.

Run this file to write them into the README. A test checks that the README has today's.
"""

import os
import re
import textwrap
from pathlib import Path

import pandas as pd
from builder.pages import names
from builder.scoreboard import SURVEYS, groups

from edalib.study.book.chapters import Chapter

README = Path("README.md")
BLOCK = re.compile(r"(<!-- (\w+): made by book/headlines.py -->\n).*?(<!-- end -->)", re.DOTALL)
# The chapters whose finding `headline` is quoted, each under a title.
DEFAULTS = {
    "today/1_real": "Real variables",
    "today/1a_noise": "Noise",
    "today/1b_constraints": "Constraints",
    "today/2_strings": "Bits",
    "today/3_orderings": "Permutations",
    "today/4_mixed": "Very few evaluations",
    "today/4b_fronts": "Several objectives",
}
QUOTED = {
    "linkage": ["2_pairwise", "4_scaling", "4b_published_figures"],
    "gaussian": ["2_tables", "3_loose_ends"],
    "copula": ["2_studies", "3_normal"],
    "hybrids": ["1_limit_models", "3_cliques", "4_assignment"],
    "learning": ["05_neural", "22_tables", "20_inference", "21_structure"],
}
# What each part is about, for a reader who has just arrived.
INTRODUCTIONS = {
    "linkage": "{cite:t}`pelikan2002` ask how a model can learn which variables belong together.",
    "gaussian": "{cite:t}`bengoetxea2002` compare normal models of real variables in experiments.",
    "copula": (
        "{cite:t}`gonzalez2012survey` review models that describe each variable by itself, and "
        "join the variables by a {term}`copula`."
    ),
    "hybrids": (
        "{cite:t}`zhang2003report` reports on when EDAs converge, and on joining them to "
        "{term}`local search`."
    ),
    "learning": ("{cite:t}`larranaga2024` map the whole field, and its uses in machine learning."),
    "today": "The last part builds the library's default optimisers, and measures them.",
}
MODELS = {
    "plain Gaussians, CMA-ES and UMDA": ["UMDA", "UMDAc", "EMNA_global", "CMA-ES", "sep-CMA-ES"],
    "chains, trees and Gaussian networks": [
        *("MIMIC", "COMIT", "BMDA"),
        *("EGNA_BIC", "EGNA_BGe", "EGNA_ee"),
    ],
    "Bayesian networks": ["BOA", "hBOA", "EBNA_BIC", "EBNA_K2", "EBNA_PC", "LFDA"],
    "mixtures": ["IDEA_mixture"],
}
STRUCTURED = [name for kind, own in MODELS.items() if "plain" not in kind for name in own]
AIM = 2  # times the fastest peer
AIM_WITH_STRUCTURE = 10


def headline(chapter: str, finding: str = "headline") -> str:
    return " ".join(Chapter(Path(), chapter).findings()[finding].split())


def gathered_claims() -> pd.DataFrame:
    """Every chapter's recorded claims, in the book's order."""
    rows = [
        dict(zip(("part", "notebook"), name.split("/"))) | row
        for name in names()
        for row in Chapter(Path(), name).claims().to_dict("records")
    ]
    return pd.DataFrame(rows)


def totals() -> str:
    published = groups(gathered_claims())["published"]
    counts = published["verdict"].value_counts()
    return (
        f"Of {len(published)} published claims and table cells, {counts.get('reproduced', 0)} are "
        f"reproduced and {counts.get('differs', 0)} differ. {counts.get('inconclusive', 0)} are "
        f"inconclusive, {counts.get('untestable', 0)} cannot be tested, and "
        f"{counts.get('calibrated', 0)} served to calibrate our settings."
    )


def quoted(part: str) -> list[str]:
    return list(DEFAULTS) if part == "today" else [f"{part}/{name}" for name in QUOTED[part]]


def front_page() -> str:
    """Each part's subject and findings, with links to its first and last pages and its chapters."""
    sections = []
    for part, title in SURVEYS.items():
        first, *_, last = (name for name in names() if name.startswith(f"{part}/"))
        links = (
            f"Read {{doc}}`the overview <chapters/{first}>`, or go straight to "
            f"{{doc}}`the conclusions <chapters/{last}>`."
        )
        items = [f"- {headline(name)} ({{doc}}`chapters/{name}`)" for name in quoted(part)]
        sections.append("\n".join([f"### {title}\n", f"{INTRODUCTIONS[part]} {links}\n", *items]))
    return "\n\n".join(sections) + "\n"


def leads(size: str) -> pd.Series:
    """By algorithm, how many times faster it is than its fastest peer."""
    table = pd.read_csv(f"benchmarks/results/catalogue_{size}.csv", index_col="algorithm")
    return table["times faster"].dropna()


def span(ratios: pd.Series) -> str:
    """The least and the greatest ratio, to two digits."""
    ends = (f"{float(f'{ratio:.2g}'):,g}" for ratio in (ratios.min(), ratios.max()))
    return " to ".join(dict.fromkeys(ends))


def speed_table() -> str:
    rows = ["| Times the speed of the fastest peer | 10 variables | 65 variables |"]
    rows.append("| --- | --- | --- |")
    for kind, own in MODELS.items():
        rows.append(f"| {kind} | {span(leads('small')[own])} | {span(leads('large')[own])} |")
    vines = pd.read_csv("benchmarks/results/copula_sizes.csv")
    cma = pd.read_csv("benchmarks/results/cma_sizes.csv")
    mixing = pd.read_csv("benchmarks/results/mixing.csv")
    times = mixing.pivot(index="bits", columns="algorithm", values="own µs an evaluation")
    others = (
        f"Over a spread of sizes, CMA-ES runs at {span(cma['times faster'])} times the speed of "
        f"modcma, vines at {span(vines['times faster'])} times that of pyvinecopulib, and GOMEA "
        f"at {span(times['gomea package'] / times['GOMEA'])} times that of the gomea package. "
        "All three peers are C++. The first use of a model compiles its "
        "kernels, which takes up to "
        f"{pd.read_csv('benchmarks/results/first_call.csv')['seconds'].max():.0f} seconds."
    )
    return "\n".join([*rows, "", wrapped(others)])


def missed_aims() -> str:
    """For the manual: the algorithms that are not as fast as we aim to be."""
    sentences = []
    for size in "small", "large":
        ratios = leads(size)
        aims = ratios.index.map(lambda name: AIM_WITH_STRUCTURE if name in STRUCTURED else AIM)
        short = [f"{name} ({ratio:.2g})" for name, ratio in ratios[ratios < aims].items()]
        sentences.append(f"At the {size} size these miss it: {', '.join(short) or 'none'}.")
    return " ".join(sentences) + "\n"


def wrapped(text: str) -> str:
    indent = "  " if text.startswith("- ") else ""
    return textwrap.fill(text, 110, subsequent_indent=indent, break_on_hyphens=False)


def bullets(texts: dict[str, str]) -> str:
    return "\n".join(wrapped(f"- **{title}.** {text}") for title, text in texts.items())


def readme() -> str:
    """The README, with today's text in each marked block."""
    surveys = {SURVEYS[part]: headline(f"{part}/verdicts", "in_short") for part in QUOTED}
    blocks = {
        "defaults": bullets({title: headline(chapter) for chapter, title in DEFAULTS.items()}),
        "findings": f"{wrapped(totals())}\n\n{bullets(surveys)}",
        "speed": speed_table(),
    }
    return BLOCK.sub(lambda old: f"{old[1]}{blocks[old[2]]}\n{old[3]}", README.read_text("utf-8"))


def write_readme() -> None:
    README.write_text(readme(), "utf-8", newline="\n")


if __name__ == "__main__":
    os.chdir(Path(__file__).resolve().parents[1])
    write_readme()
