public class Counter {
    private int value;

    public void up() {
        value++;
    }

    public void down() {
        value = Math.max(0, value - 1);
    }

    public int value() {
        return value;
    }
}
