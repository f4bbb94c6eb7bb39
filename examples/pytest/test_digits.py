from digits import digit_sum


def test_one_digit():
    assert digit_sum(7) == 7


def test_negative():
    assert digit_sum(-12) == 3


def test_many_digits():
    assert digit_sum(9075) == 21
