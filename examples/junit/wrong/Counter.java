public class Counter {
    private int value;

    public void up() {
        value++;
    }

    public void down() {
        value--;
    }

    public int value() {
        return value;
    }
}
