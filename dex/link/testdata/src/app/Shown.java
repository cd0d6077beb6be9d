package app;

public interface Shown {
    void show();
}
