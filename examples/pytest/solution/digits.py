def digit_sum(number: int) -> int:
    number, total = abs(number), 0
    while number != 0:
        number, total = number // 10, total + number % 10
    return total
