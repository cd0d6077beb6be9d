package app;

public class Base {
    public static int shared;
    public int size;

    public int size() {
        return size;
    }
}
