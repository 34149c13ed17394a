import subprocess
import sys

# In a process of its own, since a test that ran earlier may hold the right to set limits.
SCRIPT = """
from concurrent.futures import ThreadPoolExecutor
import scipy.linalg
from threadpoolctl import threadpool_info, threadpool_limits
import edalib

def threads_under_a_limit():
    with threadpool_limits(1):
        return {blas["num_threads"] for blas in threadpool_info() if blas["user_api"] == "blas"}

edalib.minimize(sum, [(0, 1)], "UMDAc", max_evaluations=200)
print(ThreadPoolExecutor().submit(threads_under_a_limit).result())
"""


def test_another_thread_can_limit_blas_after_a_run(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).strip() == "{1}"
