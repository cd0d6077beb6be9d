package android.data;

/** A platform class, which need not be Closeable on an older device. */
public abstract class Rows implements java.io.Closeable {
    public int count;
}
