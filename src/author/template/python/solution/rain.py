def average(amounts: list[float]) -> float:
    if not amounts:
        raise ValueError("there is nothing to average")
    return sum(amounts) / len(amounts)


def read_days(path: str) -> dict[str, float]:
    with open(path) as file:
        return {day: float(amount) for day, amount in map(str.split, file)}


def wettest(days: dict[str, float]) -> str:
    """Of equally wet days, the first."""
    return max(days, key=lambda day: days[day])


def main() -> None:
    days = read_days("rain.txt")
    print("1) Average 2) Wettest 3) Quit")
    while (choice := input("Choice: ")) != "3":
        if choice == "1":
            print(f"Average: {average(list(days.values())):.2f} mm")
        elif choice == "2":
            print(f"Wettest: {wettest(days)}")
    print("Goodbye")


if __name__ == "__main__":
    main()
