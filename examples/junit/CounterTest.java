import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class CounterTest {
    private final Counter counter = new Counter();

    @Test
    void countsUp() {
        counter.up();
        counter.up();
        assertEquals(2, counter.value(), "after two ups");
    }

    @Test
    void neverGoesBelowZero() {
        counter.down();
        assertEquals(0, counter.value(), "after a down from 0");
    }
}
