"""Cuts a native stage's partitions into tasks of equal size, where nothing that follows can tell."""

from collections.abc import Mapping

from spark_core.execution.closures import Frozen
from spark_core.execution.inputs import Concatenated
from spark_core.execution.pipeline import Pipeline
from spark_core.settings import Settings

# For each task, the stretches that it reads: a partition, and two fractions of the way through it.
Layout = list[list[tuple[int, float, float]]]

# A stage with fewer bytes than this for each row of a batch is over before balance could matter.
SMALLEST_BYTES_PER_BATCH_ROW = 32
# With this many partitions, however small, the tasks themselves are the cost.
MANY_PARTITIONS = 256
# Fewer tasks combine more, but one slow core delays a long task by more.
LARGEST_TASK_BYTES = 256 << 20


def balance(pipelines: list[Pipeline], tail: Frozen, settings: Settings, slots: int) -> Layout | None:
    total = sum(pipeline.nbytes for pipeline in pipelines)
    smallest = SMALLEST_BYTES_PER_BATCH_ROW * settings.batch_rows
    is_worth_it = total >= smallest or (total and len(pipelines) > MANY_PARTITIONS)
    if not is_worth_it or not all(_is_free(pipeline, tail, settings) for pipeline in pipelines):
        return None
    rounds = min(-(-total // (slots * LARGEST_TASK_BYTES)), len(pipelines))
    tasks = min(slots * rounds, max(1, 2 * total // smallest))
    layout: Layout = [[] for _ in range(tasks)]
    before = 0
    for partition, pipeline in enumerate(pipelines):
        size = pipeline.nbytes
        if pipeline.can_be_cut and size:
            for task in range(before * tasks // total, min(tasks, -(-(before + size) * tasks // total))):
                start, end = ((total * edge / tasks - before) / size for edge in (task, task + 1))
                layout[task].append((partition, max(start, 0), min(end, 1)))
        else:
            layout[min((before + size // 2) * tasks // total, tasks - 1)].append((partition, 0, 1))
        before += size
    return [stretches for stretches in layout if stretches]


def _is_free(pipeline: Pipeline, tail: Frozen, settings: Settings) -> bool:
    whole = Pipeline(pipeline, ((tail, 0),))
    shape = whole.shape(settings)
    return shape is not None and whole.is_row_wise and tail.thaw()[-1].ignores_partitions(shape, settings)


def count_pieces(pipelines: Mapping[int, Pipeline], tail: Frozen, settings: Settings, slots: int) -> dict[int, int]:
    """For a sink that keeps partitions but can join pieces of one: the partitions of a last round that would leave
    slots idle, and how many tasks should share each.
    """
    last_round = list(pipelines)[len(pipelines) - len(pipelines) % slots :]
    counts = {}
    for partition in last_round:
        whole = Pipeline(pipelines[partition], ((tail, 0),))
        pieces = min(slots // len(last_round), whole.nbytes // (SMALLEST_BYTES_PER_BATCH_ROW * settings.batch_rows))
        if pieces > 1 and tail.thaw()[-1].takes_pieces and whole.can_be_cut and whole.shape(settings) is not None:
            counts[partition] = pieces
    return counts


def lay_out(layout: Layout, pipelines: Mapping[int, Pipeline]) -> list[Pipeline]:
    def stretch(partition: int, start: float, end: float) -> Pipeline:
        return pipelines[partition] if (start, end) == (0, 1) else pipelines[partition].cut(start, end)

    return [Pipeline(Concatenated([stretch(*own) for own in stretches])) for stretches in layout]
