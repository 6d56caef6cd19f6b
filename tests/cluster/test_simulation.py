import tracemalloc

from simulation import simulate


def test_a_thousand_nodes_are_kept_busy():
    outcome = simulate(1000, 100_000, cores=1, lost_nodes=3)
    assert outcome.busy_share > 0.93
    assert outcome.local_share > 0.95
    assert outcome.attempts < 100_200


def test_memory_grows_with_the_tasks_and_not_with_maps_times_reducers():
    def peak(tasks):
        tracemalloc.start()
        simulate(10, tasks)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(8000) < 6 * peak(2000)
