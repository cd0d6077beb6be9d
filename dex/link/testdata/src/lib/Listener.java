package lib;

public interface Listener {
    Object NONE = new Object();

    void heard();
}
