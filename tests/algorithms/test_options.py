"""Every option of a run and of a recipe can be found, with the default that really applies."""

import pickle
import pydoc
from inspect import signature, unwrap
from typing import Unpack

import numpy as np
import pytest
from IPython.core.completer import IPCompleter, provisionalcompleter

import edalib
from edalib import Binary, Optimizer, algorithms, models, problems, search
from edalib.algorithms import registry
from edalib.run.options import documents_options
from edalib.support.fingerprints import fingerprint
from edalib.support.signatures import descriptions

RECIPES = [registry.lookup(name).make for name in algorithms.catalogue()["name"]]
ON_THE_LOOP = [make for make in RECIPES if "loop" in signature(unwrap(make)).parameters]
RUNS = [edalib.minimize, edalib.maximize, edalib.optimize]


def shown_defaults(function):
    parameters = signature(function).parameters.values()
    return {own.name: own.default for own in parameters if own.kind is own.KEYWORD_ONLY}


@pytest.mark.parametrize("function", RECIPES + RUNS)
def test_help_shows_every_option_and_no_catch_all(function):
    page = pydoc.plaintext.document(function)
    assert "**" not in page.partition("Examples")[0]
    described = descriptions(function.__doc__)
    assert list(described) == list(signature(function).parameters)
    assert not [name for name, text in described.items() if text.lstrip().startswith("Default")]


@pytest.mark.parametrize("make", RECIPES)
def test_passing_the_shown_defaults_builds_the_same_search(make):
    defaults = shown_defaults(make)
    usual = fingerprint.describe(make())
    assert fingerprint.describe(make(**defaults)) == usual
    for name, default in defaults.items():
        assert fingerprint.describe(make(**{name: default})) == usual


@pytest.mark.parametrize("make", ON_THE_LOOP)
def test_each_option_of_the_loop_is_passed_on(make):
    others = {
        "population": 4321,
        "offspring": 0.4321,
        "seeding": search.AnySize(4321),
        "rank": search.Diverse(0.4321),
        "select": search.Truncation(0.4321),
        "vary": search.GuidedMutation(0.4321),
        "replace": search.Elitist(4321),
        "stop": search.Collapsed(0.4321),
    }
    assert others.keys() == algorithms.Loop.__optional_keys__
    if isinstance(shown_defaults(make)["replace"], search.Duels):
        del others["offspring"]  # there is one child for each parent
    for name, other in others.items():
        assert "4321" in fingerprint.describe(make(**{name: other})), name


def test_hboa_shows_its_own_defaults():
    described = descriptions(algorithms.hboa.__doc__)
    assert "100 + 80n" in described["population"]
    assert "Tournament(size=2" in described["select"]
    assert "RestrictedTournament" in described["replace"]
    assert "Truncation" not in pydoc.plaintext.document(algorithms.hboa)


def test_passing_the_shown_defaults_gives_the_same_run():
    problem = problems.onemax(12)
    usual = edalib.optimize(problem, "UMDA", seed=1)
    explicit = edalib.optimize(problem, "UMDA", **shown_defaults(edalib.optimize) | {"seed": 1})
    assert (explicit.nfev, explicit.message) == (usual.nfev, usual.message)
    np.testing.assert_array_equal(explicit.population.points, usual.population.points)


def test_the_optimizer_has_the_defaults_of_a_run():
    of_a_run = shown_defaults(edalib.minimize)
    assert shown_defaults(Optimizer).items() - of_a_run.items() == {("planned", None)}


def test_a_class_gets_the_descriptions_of_the_options_that_it_takes():
    @documents_options
    class Driver:
        """A driver.

        Parameters
        ----------
        space
            Its own words.

        Examples
        --------
        Kept.
        """

        def __init__(self, space, *, seed=None): ...

    seed = descriptions(edalib.minimize.__doc__)["seed"]
    assert descriptions(Driver.__doc__) == {"space": "    Its own words.", "seed": seed}
    assert Driver.__doc__.endswith("Examples\n--------\nKept.")


@pytest.mark.parametrize("jedi", [True, False])
@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("algorithms.hboa(pop", "population="),
        ("edalib.algorithms.umdac(population=9, sel", "select="),
        ("es(first", "first_step="),
        ("edalib.minimize(f, space, max_e", "max_evaluations="),
        ("edalib.maximize(f, space, on_", "on_error="),
        ("optimize(problem, jour", "journal="),
    ],
)
def test_jupyter_completes_the_options(typed, expected, jedi):
    names = {"edalib": edalib, "algorithms": algorithms}
    names |= {"es": algorithms.es, "optimize": edalib.optimize}
    completer = IPCompleter(namespace=names, use_jedi=jedi)
    with provisionalcompleter():
        assert expected in [found.text for found in completer.completions(typed, len(typed))]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: algorithms.hboa(populaton=9),
            "'populaton': did you mean 'population'. hboa takes",
        ),
        (lambda: algorithms.get("ES", ofspring=9), "did you mean 'offspring'"),
        (lambda: algorithms.p3(population=9), "'population': p3 takes no options"),
        (lambda: edalib.minimize(sum, Binary(3), sead=1), "'sead': did you mean 'seed'"),
    ],
)
def test_a_misspelt_option_is_named(call, message):
    with pytest.raises(TypeError, match=message):
        call()


def test_a_recipe_pickles_and_has_the_fingerprint_of_its_function():
    assert pickle.loads(pickle.dumps(algorithms.hboa)) is algorithms.hboa
    assert fingerprint.describe(algorithms.hboa) == "hboa[]"


def test_a_users_recipe_takes_the_loop_and_is_not_called_early(monkeypatch):
    monkeypatch.setattr(registry, "_RECIPES", {})
    calls = []

    @algorithms.recipe("Mine", "mine", "me", ("binary",))
    def mine(*, rate: float, loud: bool = False, **loop: Unpack[algorithms.Loop]):
        calls.append(rate)
        return search.EDA(models.Univariate(rate), **loop)

    assert not calls
    assert algorithms.get("mine", rate=0.5, population=9).population == 9
    with pytest.raises(TypeError, match="loud must be True or False"):
        mine(rate=0.5, loud="no")
