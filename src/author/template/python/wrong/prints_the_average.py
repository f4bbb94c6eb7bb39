def average(amounts: list[float]) -> None:
    print(sum(amounts) / len(amounts))
