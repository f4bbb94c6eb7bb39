import statistics


def mean(values: list[float]) -> float:
    return statistics.fmean(values)
