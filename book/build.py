"""Execute the notebooks with papermill, and render the book into _build/html."""

import argparse
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import yaml
from builder import downloads, generated
from builder.pages import chosen, execute, for_each, is_fresh, leave_out, names, remove_former_pages

from edalib.study.book.lab import PROFILES, RECORDING


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", choices=PROFILES, default="quick")
    parser.add_argument("only", nargs="*", help="parts or notebooks: gaussian, gaussian/2_tables")
    parser.add_argument("-y", "--parameters", type=yaml.safe_load, help="YAML: '{runs: 3}'")
    arguments = parser.parse_args()
    parameters = {**(arguments.parameters or {}), "profile": arguments.profile}
    os.chdir(Path(__file__).resolve().parents[1])

    named = chosen(arguments.only)
    if arguments.profile == "revise" and (arguments.parameters or not arguments.only):
        parser.error("revise records notebooks as they are written: name them, and do not use -y")
    remove_former_pages()
    stale = [name for name in names() if not is_fresh(name, parameters)]
    for name in stale:
        leave_out(name)  # so that a failure leaves no stale page
    wanted = [name for name in stale if name in named]
    recording = arguments.profile in RECORDING
    for_each(partial(execute, parameters=parameters), wanted, side_by_side=not recording)
    if recording and not arguments.parameters:
        generated.record()
    render()


def render() -> None:
    generated.generate()
    shutil.rmtree(downloads.SITE, ignore_errors=True)  # or a page that is gone would stay
    jupyter_book = Path(sys.executable).with_name("jupyter-book")
    options = ["--path-output", ".", "--config", "_config.yml", "-W", "--keep-going", "--all", "-q"]
    failed = subprocess.run([jupyter_book, "build", "book", *options]).returncode
    downloads.write()
    sys.exit(failed)


if __name__ == "__main__":
    main()
