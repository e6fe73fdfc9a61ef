import subprocess
import sys

_FIRST_FIT = """
from threadpoolctl import threadpool_info
from tuning.runtime import one_blas_thread

with one_blas_thread():
    import scipy.optimize

    print({library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"} - {1})
"""


def test_the_first_fit_of_a_process_has_one_blas_thread_too():
    assert subprocess.check_output([sys.executable, "-c", _FIRST_FIT], text=True) == "set()\n"
