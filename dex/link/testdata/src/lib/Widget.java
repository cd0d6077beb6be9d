package lib;

/** Its constant pool has two-slot constants, method handles and a call site. */
public class Widget {
    public static final long BIG = 1L << 40;
    public static final double HALF = 0.5;
    public volatile int width;
    public String größe;

    public void draw(int[][] points, String label) {}

    public Runnable later() {
        return () -> width++;
    }
}
