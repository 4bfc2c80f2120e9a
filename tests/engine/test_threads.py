import multiprocessing
import threading

import pytest

from napari_epartition.runtime.threads import in_threads


def test_a_short_job_does_not_wait_behind_a_long_one():
    release = threading.Event()
    long_job = threading.Thread(target=in_threads, args=("", release.wait, [60] * 64))
    long_job.start()
    try:
        assert in_threads("", abs, [-1, -2]) == [1, 2]
        assert long_job.is_alive()
    finally:
        release.set()
        long_job.join()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_gets_threads_of_its_own():
    in_threads("", abs, range(8))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(in_threads, ("", abs, [-1, -2])).get(60) == [1, 2]
